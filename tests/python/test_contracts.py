import pytest

from provekit_lsp.ir import code
from provekit_lsp.ir.source import MODULE_UNIT, Ref
from provekit_lsp.ir.walk import walk
from tests.python.projects import Opened


def documented(*lines, signature="x, xs"):
    text = "\n    ".join(lines)
    return Opened(f'LIMIT = 3\ndef f({signature}):\n    """{text}\n    """\n    y = 1\n')


def texts(claims):
    return [claim.text for claim in claims]


def test_conditions_stand_on_their_line_or_in_a_block():
    opened = documented(
        "Summary.", "", "pre: x < LIMIT", "pre:", "    x > 0", "    (len(xs) > 0",
        "     or x == 1)", "post[xs]: _ >= 0", "", "Prose again.",
    )  # fmt: skip
    function = opened.function()
    assert texts(function.requires) == ["x < LIMIT", "x > 0", "(len(xs) > 0 or x == 1)"]
    assert opened.marked(function.ensures[0].site) == "_ >= 0"
    assert function.ensures[0].test.operands[0] == code.Local(code.RESULT)
    assert not opened.unit().problems


def test_old_covers_the_largest_part_that_reads_only_the_entry():
    (claim,) = documented("post: len(xs) == len(__old__.xs) + x").function().ensures
    (old,) = [node for node in walk(claim) if isinstance(node, code.Old)]
    assert old.value == code.Call(code.Global("len"), (code.Local("xs"),), -1)


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("pre: x >", "is not a Python expression"),
        ("pre: size > 0", "`size` is neither a parameter"),
        ("pre: __return__ > 0", "only in a postcondition"),
        ("post: __old__.y > 0", "names no parameter"),
        ("post: y > 0", "local variable"),
        ("pre: (x := 1)", "cannot assign"),
        ("pre: " + "-" * 1000 + "x", "nests more than"),
    ],
)
def test_an_unreadable_condition_is_a_problem_at_its_place(line, message):
    opened = documented("Summary.", "", line, "pre: x > 0")
    (problem,) = opened.unit().problems
    assert message in problem.message
    assert opened.marked(problem.site) == line.partition(": ")[2]
    assert texts(opened.function().requires) == ["x > 0"]


def test_a_parameter_called_post_is_no_condition():
    for lines in (["Args:", "    post: the blog post"], ["post: the blog post"]):
        unit = documented("Summary.", "", *lines, signature="post").unit()
        assert not unit.problems
        assert not unit.function.ensures


def test_only_leading_asserts_on_parameters_are_preconditions():
    def split(*lines):
        function = Opened("def f(x, xs):\n    " + "\n    ".join(lines)).function()
        return texts(function.requires), len(function.body)

    assert split("assert x > 0, 'why'", "assert all(a for a in xs)", "y = 1", "assert x") == (
        ["x > 0", "all((a for a in xs))"],
        2,
    )
    assert split("assert xs.pop()") == split("assert False") == ([], 1)


@pytest.mark.parametrize(
    ("decorators", "requires", "ensures"),
    [
        ("@icontract.require(lambda x: x > 0, 'why')", ["x > 0"], []),
        ("@ensure(condition=lambda result, x: result > x)", [], ["__return__ > x"]),
        (
            "@icontract.snapshot(lambda xs: len(xs), name='n')\n"
            "@ensure(lambda OLD, xs: len(xs) > OLD.n)",
            [],
            ["len(xs) > len(__old__.xs)"],
        ),
        ("@deal.pre(lambda a, b: a < len(b))", ["x < len(xs)"], []),
        ("@deal.pre(lambda _: _.x > 0)", ["x > 0"], []),
        ("@deal.post(lambda r: r > 0)", [], ["__return__ > 0"]),
        ("@deal.ensure(lambda _: _.result > _.x)", [], ["__return__ > x"]),
        ("@deal.ensure(lambda x, xs, result: result > x)", [], ["__return__ > x"]),
    ],
)
def test_contract_libraries(decorators, requires, ensures):
    source = (
        f"import deal, icontract\nfrom icontract import ensure\n{decorators}\ndef f(x, xs): pass"
    )
    unit = Opened(source).unit()
    assert (texts(unit.function.requires), texts(unit.function.ensures)) == (requires, ensures)
    assert not unit.problems
    assert not unit.function.wrapped


def test_invariants_are_inherited_and_bad_ones_are_the_modules_problem():
    opened = Opened('''
        import deal
        class Base:
            """inv: self.a >= 0"""
        @deal.inv(lambda it: it.b > 0)
        class C(Base):
            """
            inv: b > 0
            """
    ''')
    stated = [(ref.name, claim.text) for ref, claim in opened.cls().invariants]
    assert stated == [("Base", "self.a >= 0"), ("C", "self.b > 0")]
    (problem,) = opened.unit(MODULE_UNIT).problems
    assert opened.marked(problem.site, MODULE_UNIT) == "b > 0"


@pytest.mark.parametrize(
    ("lines", "raises"),
    [
        (["raises: KeyError, errors.Full"], ("KeyError", "Full")),
        ([":raises KeyError: If absent."], ("KeyError",)),
        (
            ["Raises:", "    KeyError: If absent,", "        Or gone.", "Returns:", "    Item: x"],
            ("KeyError",),
        ),
        (
            ["Raises", "------", "KeyError", "    If absent.", "", "Notes", "-----", "Text"],
            ("KeyError",),
        ),
        (["Raises:", "    if it is absent"], ("*",)),
        (["Raise IndexError if the list is empty."], ("IndexError",)),
        (["Gives None rather than raising KeyError."], ()),
    ],
)
def test_documented_exceptions(lines, raises):
    assert documented("Summary.", "", *lines).function().raises == raises


def test_a_claim_from_outside_is_read_in_the_functions_scope():
    opened = Opened("def f(xs):\n    return [x for x in xs]\n")
    ref = Ref("m.py", "f")
    claim = opened.project.claim(ref, "all(x in xs for x in result)")
    (inner,) = [node for node in walk(claim) if isinstance(node, code.Comprehension)]
    assert inner.iterable == code.Local(code.RESULT)
    assert inner.name not in opened.function().variables
    assert opened.project.claim(ref, "nothing > 0") is None
