"""Open Python projects that are given as text."""

from textwrap import dedent

from provekit_lsp.ir.source import Ref
from provekit_lsp.ir.walk import walk
from provekit_lsp.languages.language import PYTHON


class Files:
    def __init__(self, files):
        self.texts = {
            path: dedent(text).removeprefix("\n").encode() for path, text in files.items()
        }
        self.asked = set()

    def read(self, path):
        self.asked.add(path)
        return self.texts.get(path)

    def paths(self):
        return sorted(self.texts)


class Opened:
    """`main` is the text of m.py, which is the file that the methods are about."""

    def __init__(self, main, others=None):
        self.sources = Files({"m.py": main, **(others or {})})
        self.project = PYTHON.front_end().open(self.sources)
        self.text = self.sources.texts["m.py"]

    def unit(self, name="f"):
        return self.project.unit(Ref("m.py", name))

    def function(self, name="f"):
        unit = self.unit(name)
        assert not unit.broken, unit.broken
        return unit.function

    def outline(self, name="f"):
        return next(it for it in self.project.outline("m.py").units if it.ref.name == name)

    def cls(self, name="C"):
        return self.project.class_(Ref("m.py", name))

    def binding(self, name):
        return self.project.binding("m.py", name)

    def nodes(self, kind, name="f"):
        return [node for node in walk(self.function(name)) if isinstance(node, kind)]

    def span(self, site, name="f"):
        return self.unit(name).sites[site].shifted(self.outline(name).span.start)

    def marked(self, site, name="f"):
        span = self.span(site, name)
        return self.text[span.start : span.end].decode()
