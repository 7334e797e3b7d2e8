"""The doubts of one unit."""

from collections.abc import Iterator

from provekit_lsp.beliefs.late_tests import late_tests
from provekit_lsp.beliefs.models import models_for
from provekit_lsp.beliefs.reader import Declaring, Setting
from provekit_lsp.beliefs.statements import Statements
from provekit_lsp.ir.doubts import Doubt, Sign
from provekit_lsp.ir.proofs import CheckId, Rule
from provekit_lsp.ir.source import Ref
from provekit_lsp.languages.language import Language


def doubts_in(
    program: Declaring, language: Language, ref: Ref, own_models: tuple[tuple[str, str], ...] = ()
) -> tuple[Doubt, ...]:
    unit = program.unit(ref)
    if unit is None or unit.broken:
        return ()
    setting = Setting(program, language.semantics(), models_for(language.name, own_models))
    reader = Statements(setting, unit)
    reader.read()
    found = {each.check.node: each for each in _used_before_tested(reader)} | reader.doubts
    return tuple(found.values())


def _used_before_tested(reader: Statements) -> Iterator[Doubt]:
    found = late_tests(reader.unit.function, has_empty_objects=not reader.is_javascript)
    for site, (name, test) in found.items():
        yield Doubt(
            CheckId(Rule.NULL_DEREFERENCE, reader.node(site)),
            Sign.TESTED_AFTER,
            f"uses {name.partition('#')[0]}, and only afterwards tests whether it is there",
            trail=((reader.node(test), "it is tested here"),),
        )
