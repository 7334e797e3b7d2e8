"""Files that no person wrote, where a finding could not be acted on."""

import re

_HEADER_LINES = 10
_MINIFIED_BYTES = 2048
_MINIFIED_LINE = 500

# The comment must be about the file itself, and not about ids or keys that something generates.
_GENERATED = re.compile(
    rb"""^[ \t]*(?:\#|//|/?\*+|"{3})\W*(?:(?:warning|note|notice)\W+)?(?:
        (?:.{0,200}\s)?@generated\b
      | (?:code\ )?{made}(?:\ (?:by|from|with|using|on|code|file)\b|[^\w\ ]|\ \W).{0,200}{leave}
      | {leave}.{0,200}\b{made}\b
      | .{0,200}\b(?:this\ )?file\ (?:is\ |was\ |has\ been\ )?{made}\b.{0,200}{leave}
      | .{0,200}\bthis\ (?:file|code|module)\ (?:is|was)\ (?:auto-?|automatically\ )generated\b
    )""".replace(b"{made}", rb"(?:auto-?|automatically\ )?generated").replace(
        b"{leave}",
        rb"\bdo\ not\ (?:edit|modify)\b(?!\ (?:them|these|those|the\ (?!file)|\w+s\b(?<!this)))",
    ),
    re.IGNORECASE | re.MULTILINE | re.VERBOSE,
)


def reason_to_skip(path: str, text: bytes) -> str:
    """Why a file is not checked, or nothing if it is."""
    header = b"\n".join(text[:4096].split(b"\n")[:_HEADER_LINES])
    if _GENERATED.search(header):
        return "its header says that it is generated"
    if not path.endswith(".py") and (".min." in path.rpartition("/")[2] or _is_minified(text)):
        return "it is minified"
    return ""


def _is_minified(text: bytes) -> bool:
    """Most of it is in very long lines of statements. A long string or table does not count."""
    long_lines = (line for line in text.split(b"\n") if len(line) > _MINIFIED_LINE)
    packed = sum(len(line) for line in long_lines if line.count(b"(") > len(line) // 100)
    return packed > max(_MINIFIED_BYTES, len(text) // 2)
