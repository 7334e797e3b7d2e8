"""Open a TypeScript project that is given as text."""

from textwrap import dedent

from provekit_lsp.ir.source import Ref
from provekit_lsp.languages.language import TYPESCRIPT


class Texts:
    def __init__(self, files):
        self.files = {
            path: dedent(text).removeprefix("\n").encode() for path, text in files.items()
        }
        self.opened = set()

    def read(self, path):
        self.opened.add(path)
        return self.files.get(path)

    def paths(self):
        return sorted(self.files)


def project(files):
    return TYPESCRIPT.front_end().open(Texts({"a.ts": files} if isinstance(files, str) else files))


def unit(source, name="f", path="a.ts"):
    return project({path: source}).unit(Ref(path, name))


def outlines(source, path="a.ts"):
    return {each.ref.name: each for each in project({path: source}).outline(path).units[1:]}


def placed(source, name="f", path="a.ts"):
    """A unit, and a function that gives the text at one of its sites."""
    texts = Texts({path: source})
    opened = TYPESCRIPT.front_end().open(texts)
    start = next(each.span.start for each in opened.outline(path).units if each.ref.name == name)
    found = opened.unit(Ref(path, name))

    def text_at(site):
        span = found.sites[site].shifted(start)
        return texts.files[path][span.start : span.end].decode()

    return found, text_at
