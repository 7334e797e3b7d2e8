"""What is done to each text, in a worker, whose deadline catches a hang."""

from random import Random

from benchmarks.fuzz.mutation import mutate
from provekit_lsp.engine.context import JobContext
from provekit_lsp.errors import describe_crash
from provekit_lsp.ir.code import Global
from provekit_lsp.ir.walk import walk
from provekit_lsp.languages.replaying import replaying_of
from provekit_lsp.results.reports import NoticeKind


def mutant(text: bytes, seed: int) -> bytes:
    """Seed 0 leaves the text whole."""
    return mutate(text.decode(), Random(seed)).encode() if seed else text


def try_mutants(context: JobContext, seeds: range, prove: bool) -> dict[int, str]:
    """The seeds that made ProveKit fail, each with the failure."""
    text, failures = context.sources.read(context.path) or b"", {}
    for seed in seeds:
        context.progress(seed)
        damaged = context.with_text(context.path, mutant(text, seed))
        try:
            _read(damaged)
            notices = damaged.report().notices if prove else ()
            if crashes := [it.message for it in notices if it.kind is NoticeKind.INTERNAL_ERROR]:
                failures[seed] = crashes[0]
        except Exception as error:
            failures[seed] = describe_crash(error)
    return failures


def _read(context: JobContext) -> None:
    """Lower every unit with its contracts, resolve its names, and make the program to replay."""
    project, path = context.project, context.path
    project.imports(path)
    for outline in project.outline(path).units:
        unit = project.unit(outline.ref)
        if unit is None:
            raise LookupError("an outlined unit does not exist")
        if unit.owner is not None:
            project.class_(unit.owner)
        for name in {node.name for node in walk(unit.function) if isinstance(node, Global)}:
            project.binding(path, name)
    replaying_of(context.language).open(context.sources, project, {}).answer(path)
