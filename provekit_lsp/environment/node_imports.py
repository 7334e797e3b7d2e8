"""Find the file that an import's specifier names, as TypeScript and Node do."""

import json
import posixpath
import re
from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import lru_cache

from provekit_lsp.environment.sources import Sources

_SUFFIXES = (".ts", ".tsx", ".d.ts", ".js", ".jsx", ".mjs", ".cjs", ".mts", ".cts")
_COMPILED_FROM = {".js": (".ts", ".tsx"), ".jsx": (".tsx",), ".mjs": (".mts",), ".cjs": (".cts",)}
_STRING = r'("(?:[^"\\\n]|\\.)*")'
_COMMENT = re.compile(_STRING + r"|//[^\n]*|/\*.*?(?:\*/|\Z)", re.DOTALL)
_TRAILING_COMMA = re.compile(_STRING + r"|,(?=\s*[\]}])")
_MAX_EXTENDS = 10
_BUILT = re.compile(r"^(\./)?(dist|build|lib|out)/((esm|cjs)/)?")


@dataclass(frozen=True, slots=True)
class _Options:
    """`paths_base` is the folder of the file that states `paths`, for when there is no base."""

    base_url: str | None = None
    paths: tuple[tuple[str, tuple[str, ...]], ...] = ()
    paths_base: str = ""


class Resolver:
    def __init__(self, sources: Sources) -> None:
        self._sources = sources
        self._files: dict[tuple[str, str, bool], str | None] = {}
        self._declarations: dict[tuple[str, str], str | None] = {}
        self._options: dict[str, _Options] = {}
        self._broken: dict[str, str] = {}
        self._workspaces: dict[str, str] | None = None

    def broken_configs(self, importer: str) -> dict[str, str]:
        """What is wrong with the configuration files of this importer, and of earlier ones."""
        self._options_in(posixpath.dirname(importer))
        return self._broken

    def file(self, importer: str, specifier: str) -> str | None:
        """The project's file, or None for a package or a file that is not there."""
        folder = posixpath.dirname(importer)
        key = (folder, specifier, importer.endswith(tuple(_COMPILED_FROM)))
        if key not in self._files:
            if is_installed(importer):
                is_own = specifier.startswith(".")
                paths = _declaration_files(_joined(folder, specifier)) if is_own else iter(())
            else:
                stems = self._stems(folder, specifier)
                paths = (each for stem in stems for each in _files(stem, key[2]))
            self._files[key] = next(filter(self._exists, paths), None)
        return self._files[key]

    def declarations(self, importer: str, specifier: str) -> str | None:
        """The file that declares the types of an installed package."""
        key = (posixpath.dirname(importer), specifier)
        if key not in self._declarations:
            self._declarations[key] = self._find_declarations(*key)
        return self._declarations[key]

    def _find_declarations(self, folder: str, specifier: str) -> str | None:
        name = "/".join(specifier.split("/")[: 1 + specifier.startswith("@")])
        inner, folders = "." + specifier[len(name) :], _ancestors(folder)
        typed = "@types/" + name.removeprefix("@").replace("/", "__")
        for home in (
            _joined(it, f"node_modules/{each}") for it in folders for each in (name, typed)
        ):
            if manifest := self._manifest(home):
                main = (manifest.get(each) for each in ("types", "typings", "main") if inner == ".")
                targets = [*_exported(manifest.get("exports"), inner), *_strings([*main]), inner]
                paths = (it for each in targets for it in _declaration_files(_joined(home, each)))
                if found := next(filter(self._exists, paths), None):
                    return found
        return None

    def nearest(self, importer: str, *names: str) -> bytes | None:
        """The text of the first of these files in the importer's folder or above it."""
        paths = (
            _joined(it, name) for it in _ancestors(posixpath.dirname(importer)) for name in names
        )
        return next(filter(None, map(self._sources.read, paths)), None)

    def _stems(self, folder: str, specifier: str) -> Iterator[str]:
        if specifier.partition("/")[0] in (".", ".."):
            yield _joined(folder, specifier)
        elif not specifier.startswith(("node:", "/")):
            options = self._options_in(folder)
            base = options.paths_base if options.base_url is None else options.base_url
            yield from (_joined(base, target) for target in _mapped(options, specifier))
            if options.base_url is not None:
                yield _joined(options.base_url, specifier)
            yield from self._in_packages(folder, specifier)

    def _in_packages(self, folder: str, specifier: str) -> Iterator[str]:
        """What `#name` means in the importer's package, or a name in the project's workspaces."""
        if specifier.startswith("#"):
            home = next(filter(self._manifest, _ancestors(folder)), "")
            targets = _exported(self._manifest(home).get("imports"), specifier)
        else:
            name = "/".join(specifier.split("/")[: 1 + specifier.startswith("@")])
            if (found := self._workspace(name)) is None:
                return
            home, inner, manifest = found, "." + specifier[len(name) :], self._manifest(found)
            plain = [*_strings(manifest.get("module")), *_strings(manifest.get("main"))]
            targets = _exported(manifest.get("exports"), inner)
            targets += [*plain, "src", "."] if inner == "." else [inner, f"src/{inner}"]
        for target in targets:
            # What a build writes is seldom checked in, and its source has the same name.
            yield _joined(home, _BUILT.sub("src/", target))
            yield _joined(home, target)

    def _workspace(self, name: str) -> str | None:
        if self._workspaces is None:
            self._workspaces = {}
            if "workspaces" in self._manifest("") or self._exists("pnpm-workspace.yaml"):
                folders = {posixpath.dirname(path) for path in self._sources.paths()}
                near = {it for each in folders for it in _ancestors(each) if it.count("/") < 3}
                named = ((self._manifest(each).get("name"), each) for each in sorted(near))
                self._workspaces = {key: each for key, each in named if isinstance(key, str)}
        return self._workspaces.get(name)

    def _manifest(self, folder: str) -> dict[str, object]:
        return read_json(self._sources.read(_joined(folder, "package.json")) or b"")

    def _exists(self, path: str) -> bool:
        return not path.startswith(("../", "/")) and self._sources.read(path) is not None

    def _options_in(self, folder: str) -> _Options:
        if folder not in self._options:
            paths = [_joined(folder, name) for name in ("tsconfig.json", "jsconfig.json")]
            found = next(filter(self._exists, paths), None)
            if found is not None:
                self._options[folder] = self._read(found, _Options(), ())
            else:
                parent = posixpath.dirname(folder)
                self._options[folder] = self._options_in(parent) if folder else _Options()
        return self._options[folder]

    def _read(self, path: str, options: _Options, seen: tuple[str, ...]) -> _Options:
        if path in seen or len(seen) > _MAX_EXTENDS or not self._exists(path):
            return options
        try:
            config, folder = _parse_json(self._sources.read(path) or b""), posixpath.dirname(path)
        except ValueError as error:
            self._broken[path] = str(error)
            return options
        for base in _strings(config.get("extends")):
            name = base if base.endswith(".json") else f"{base}.json"
            places = [_joined(folder, name)]
            if not base.startswith("."):
                named = (*self._in_packages(folder, base), *self._in_packages(folder, name))
                places = [
                    *named,
                    *(_joined(it, f"node_modules/{name}") for it in _ancestors(folder)),
                ]
            for place in filter(self._exists, places):
                options = self._read(place, options, (*seen, path))
                break
        compiler = _table(config.get("compilerOptions"))
        if isinstance(base_url := compiler.get("baseUrl"), str):
            options = replace(options, base_url=_joined(folder, base_url))
        if paths := _table(compiler.get("paths")):
            mapped = tuple((pattern, _strings(targets)) for pattern, targets in paths.items())
            options = replace(options, paths=mapped, paths_base=folder)
        # A Vite project's root file only lists the files that hold the options.
        references = config.get("references")
        for each in references if isinstance(references, list) and not seen else []:
            for name in _strings(_table(each).get("path")) if not options.paths else ():
                if name.endswith(".json"):
                    options = self._read(_joined(folder, name), options, (path,))
        return options


def is_installed(path: str) -> bool:
    return "node_modules" in path.split("/")


def _declaration_files(stem: str) -> Iterator[str]:
    root = re.sub(r"(\.d)?\.[cm]?[jt]s$", "", stem)
    yield from (f"{root}.d.{suffix}" for suffix in ("ts", "mts", "cts"))
    yield _joined(stem, "index.d.ts")


def read_json(text: bytes) -> dict[str, object]:
    """An object in JSON with comments and trailing commas. Anything else reads as empty."""
    try:
        return _parse_json(text)
    except ValueError:
        return {}


@lru_cache(maxsize=128)
def _parse_json(text: bytes) -> dict[str, object]:
    plain = _COMMENT.sub(
        lambda found: found[1] or " " + "\n" * found[0].count("\n"), text.decode("utf-8", "replace")
    )
    plain = _TRAILING_COMMA.sub(lambda found: found[1] or "", plain)
    try:
        return _table(json.loads(plain)) if plain.strip() else {}
    except json.JSONDecodeError as error:
        raise ValueError(f"line {error.lineno} is not valid JSON") from None
    except RecursionError:
        raise ValueError("it nests too deeply") from None


def _mapped(options: _Options, specifier: str) -> list[str]:
    """An exact pattern wins, and then the one with the longest prefix."""
    best: tuple[int, list[str]] = (-1, [])
    for pattern, targets in options.paths:
        prefix, star, suffix = pattern.partition("*")
        if pattern == specifier:
            return list(targets)
        rest = specifier[len(prefix) :]
        if (
            star
            and specifier.startswith(prefix)
            and rest.endswith(suffix)
            and len(prefix) > best[0]
        ):
            best = (len(prefix), [each.replace("*", rest.removesuffix(suffix)) for each in targets])
    return best[1]


def _exported(table: object, name: str) -> list[str]:
    """What a package's `exports` or `imports` give for a name, under any condition."""
    entries = _table(table)
    if not any(key.startswith((".", "#")) for key in entries):
        entries = {".": table}
    paths = tuple((pattern, tuple(_leaves(value))) for pattern, value in entries.items())
    return _mapped(_Options(paths=paths), name)


def _leaves(value: object) -> Iterator[str]:
    if isinstance(value, str):
        yield from [] if value.endswith(".d.ts") else [value]
    for each in value if isinstance(value, list) else _table(value).values():
        yield from _leaves(each)


def _ancestors(folder: str) -> Iterator[str]:
    while folder:
        yield folder
        folder = posixpath.dirname(folder)
    yield ""


def _files(stem: str, from_javascript: bool) -> Iterator[str]:
    root, suffix = posixpath.splitext(stem)
    suffixes = (".js", *_SUFFIXES) if from_javascript else _SUFFIXES
    if suffix in _SUFFIXES:
        written = [root + each for each in _COMPILED_FROM.get(suffix, ())]
        yield from [stem, *written] if from_javascript else [*written, stem]
    if stem:
        yield from (stem + each for each in suffixes)
    yield from (_joined(stem, f"index{each}") for each in suffixes)


def _joined(folder: str, name: str) -> str:
    path = posixpath.normpath(posixpath.join(folder, name))
    return "" if path == "." else path


def _table(value: object) -> dict[str, object]:
    return value if isinstance(value, dict) else {}


def _strings(value: object) -> tuple[str, ...]:
    items = value if isinstance(value, list) else [value]
    return tuple(item for item in items if isinstance(item, str))
