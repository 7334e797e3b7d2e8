"""The habits of a file that new code in it should follow."""

import re
from collections.abc import Sequence
from dataclasses import dataclass

from provekit_lsp.languages.typescript.printing import quoted


@dataclass(frozen=True, slots=True)
class Style:
    step: str
    semicolon: str
    quote: str

    @staticmethod
    def of(text: bytes) -> "Style":
        step = re.search(rb"(?m)^\S[^\n]*[{(>]\n+([ \t]+)[^\s*]", text)
        ends = re.findall(
            rb"(?m)^[ \t]*(?:return|const|let|import|throw)\b.*?([;\w)\]'\"`])$", text
        )
        quotes = re.findall(rb"[\s(\[](['\"])[^'\"\n]*\1", text)
        return Style(
            step[1].decode() if step else "  ",
            ";" if ends.count(b";") * 2 >= len(ends) else "",
            "'" if quotes.count(b"'") * 2 > len(quotes) else '"',
        )

    def string(self, text: str) -> str:
        inside = quoted(text)[1:-1]
        if self.quote == "'":
            inside = inside.replace('\\"', '"').replace("'", "\\'")
        return self.quote + inside + self.quote

    def requoted(self, code: str) -> str:
        """Only where no string holds a quote, so that the change is safe."""
        return code if re.search(r"['`\\]", code) else code.replace('"', self.quote)

    def lines(self, lines: Sequence[str], indent: str) -> str:
        """Leading tabs are levels of indentation. A last semicolon stays if the file has them."""
        written = []
        for line in lines:
            code = line.lstrip("\t")
            ended = code[:-1] + self.semicolon if code.endswith(";") else code
            written.append(indent + self.step * (len(line) - len(code)) + ended if code else "")
        return "".join(f"{line}\n" for line in written)
