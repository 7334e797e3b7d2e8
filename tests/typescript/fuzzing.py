"""Damage source text, and ask the front end everything about it."""

import re

from provekit_lsp.ir import code
from provekit_lsp.ir.walk import walk

_TOKEN = re.compile(r"\w+|\s+|.")
_INSERTED = [*"{}()[]<>;,.:?=`'\"\\@#*/\n\0é\u2028", "/**", "*/", "=>", "...", "@requires ", "?."]


def mutated(text, rng):
    tokens = _TOKEN.findall(text) or [""]
    for _ in range(rng.randint(1, 4)):
        at, other = rng.randrange(len(tokens)), rng.randrange(len(tokens))
        tokens[at : at + rng.choice([0, 1, 1, 5])] = rng.choice(
            [[""], [rng.choice(_INSERTED)], [tokens[other]], tokens[other : other + 8]]
        )
    return "".join(tokens)


def answers(project, path):
    outline = project.outline(path)
    found = [outline, project.imports(path)]
    for each in outline.units:
        unit = project.unit(each.ref)
        found += [unit, project.export(path, each.ref.name), project.claim(each.ref, "result > 0")]
        names = [node.name for node in walk(unit.function) if isinstance(node, code.Global)]
        found += [project.binding(path, name) for name in names]
        if unit.owner is not None:
            found += [project.class_(unit.owner), project.overrides(unit.owner, unit.function.name)]
    return repr(found)
