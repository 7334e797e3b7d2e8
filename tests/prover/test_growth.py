"""Code whose model could grow much faster than the code does."""

from itertools import pairwise
from types import SimpleNamespace

from provekit_lsp.ir import terms as t
from provekit_lsp.ir.proofs import Verdict
from provekit_lsp.verifier.execution.state.quantifiers import Quantifiers, Skolem
from tests.support.checking import check


def test_a_loop_that_writes_to_many_lists_which_may_be_one_is_proven():
    names = [f"row{n}" for n in range(24)]
    parameters = ", ".join(f"{name}: list[int]" for name in names)
    writes = "".join(f"        {name}.append(i)\n" for name in names)
    source = f"def f({parameters}, last: list[int]):\n    for i in range(len(last)):\n{writes}"
    function = check({"a.py": source + "    return last and last[0]"}).function("f")
    assert not function.reason
    assert function.checks[-1].verdict is Verdict.PROVEN


def test_an_instance_follows_a_long_chain_of_facts_only_part_of_the_way():
    with t.scope():
        index = t.free("i", t.Sort.INT, stamp=1)
        chain = [t.free(f"u{n}", t.Sort.INT, stamp=2) for n in range(10_000)]
        facts = {each: [t.le(each, following)] for each, following in pairwise(chain)}
        stated = {}
        machine = SimpleNamespace(out=SimpleNamespace(facts=facts), fact=stated.__setitem__)
        first = Quantifiers(machine).instance(Skolem(index, 1, 2), chain[0], t.ZERO)
        assert first.args == (t.ZERO,)
        assert first in stated
        assert len(stated) < len(facts)
