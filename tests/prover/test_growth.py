"""Code whose model could grow much faster than the code does."""

from provekit_lsp.ir.proofs import Verdict
from tests.support.checking import check


def test_a_loop_that_writes_to_many_lists_which_may_be_one_is_proven():
    names = [f"row{n}" for n in range(24)]
    parameters = ", ".join(f"{name}: list[int]" for name in names)
    writes = "".join(f"        {name}.append(i)\n" for name in names)
    source = f"def f({parameters}, last: list[int]):\n    for i in range(len(last)):\n{writes}"
    function = check({"a.py": source + "    return last and last[0]"}).function("f")
    assert not function.reason
    assert function.checks[-1].verdict is Verdict.PROVEN
