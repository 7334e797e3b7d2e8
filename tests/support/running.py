"""Run witnesses in a small project that is given as text."""

from textwrap import dedent

from provekit_lsp.environment.conditions import RunConditions
from provekit_lsp.ir import values
from provekit_lsp.ir.runs import Options
from provekit_lsp.ir.source import Ref
from provekit_lsp.languages.language import language_of
from provekit_lsp.runs.opening import open_runner


class TextSources:
    def __init__(self, files):
        self.files = {path: dedent(text).encode() for path, text in files.items()}

    def read(self, path):
        return self.files.get(path)

    def paths(self):
        return sorted(self.files)


class Running:
    """Functions and classes are looked for in the first file."""

    def __init__(self, files, ensures=None, **conditions):
        self.path = next(iter(files))
        self.sources = TextSources(files)
        language = language_of(self.path)
        self._record = "dict" if language.name == "python" else "object"
        project = language.front_end().open(self.sources)
        self.runner = open_runner(
            language, self.sources, project, RunConditions(**conditions), ensures
        )

    def witness(self, name, *arguments, receiver=None, then=()):
        later = tuple(values.Step("", self.arguments(each)) for each in then)
        return values.Witness(Ref(self.path, name), self.arguments(arguments), receiver, later)

    def run(self, name, *arguments, receiver=None, then=(), **options):
        witness = self.witness(name, *arguments, receiver=receiver, then=then)
        return self.runner.run([witness], Options(**options))[0]

    def outcome(self, name, *arguments, **options):
        return self.run(name, *arguments, **options).outcome

    def result(self, name, *arguments, **options):
        outcome = self.outcome(name, *arguments, **options)
        assert hasattr(outcome, "result"), outcome
        return outcome.result.text

    def failure(self, name, *arguments, **options):
        """The rule that a call breaks, and the source text at its place."""
        outcome = self.outcome(name, *arguments, **options)
        assert hasattr(outcome, "place"), outcome
        return outcome.rule, self.text(outcome.place)

    def text(self, place):
        return self.sources.read(place.path)[place.span.start : place.span.end].decode()

    def new(self, cls, *arguments, steps=()):
        taken = tuple(values.Step(name, self.arguments(rest)) for name, *rest in steps)
        return values.Constructed(Ref(self.path, cls), self.arguments(arguments), taken)

    def arguments(self, items):
        return values.Arguments(tuple(map(self._value, items)))

    def _value(self, value):
        if isinstance(value, list | tuple):
            return values.Collection(type(value).__name__, tuple(map(self._value, value)))
        if isinstance(value, dict):
            entries = tuple((key, self._value(item)) for key, item in value.items())
            return values.Mapping(self._record, entries)
        return value


def python(source, **settings):
    return Running({"main.py": source}, **settings)


def typescript(source, **settings):
    return Running({"main.ts": source}, **settings)


def javascript(source, **settings):
    return Running({"main.js": source}, **settings)
