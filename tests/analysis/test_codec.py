import math

import pytest

from provekit_lsp.ir.code import UNDEFINED
from provekit_lsp.ir.codec import CodecError, decode, encode
from provekit_lsp.ir.proofs import CheckId, Rule
from provekit_lsp.ir.source import Node, Ref, Span
from provekit_lsp.ir.values import Arguments, Collection, Witness
from provekit_lsp.results.positions import Lines


@pytest.mark.parametrize(
    "value",
    [
        (None, True, 1, 1.0, -0.0, math.inf, math.nan, UNDEFINED),
        (b"\x00\xff", "é\u2028", "\ud83d", "\ud83d\ude00", "\U0001f600", "\0"),
        (2**63, -(2**200)),
        [(), [()], frozenset({1, 2}), {"a": (1,)}],
        CheckId(Rule.ASSERTION, Node(Ref("a.py", "f"), 3)),
        Witness(Ref("a.py", "f"), Arguments((Collection("list", (1, "1")),), (("k", None),))),
        Lines("é😀x".encode()).locate("a.py", Span(2, 6)),
    ],
    ids=lambda value: type(value).__name__,
)
def test_values_come_back_with_their_types(value):
    assert repr(decode(encode(value))) == repr(value)


def test_an_integer_too_long_to_print_comes_back():
    assert decode(encode(10**5000)) == 10**5000


@pytest.mark.parametrize(
    "data",
    [
        b"",
        b"\x80\x04K\x01.",
        b'{"os:system":["true"]}',
        b'{".analysis.workers.process:Worker":[]}',
        b'{".analysis.reports:Path":["x"]}',
        b'{".__main__:main":[]}',
        b'{".ir.source:Ref":["too few"]}',
        b'{".ir.proofs:Rule":["NO_SUCH"]}',
        b"[" * 100_000,
    ],
    ids=range(9),
)
def test_foreign_documents_are_refused(data):
    with pytest.raises(CodecError):
        decode(data)


def test_what_could_not_be_read_back_is_not_written():
    with pytest.raises(CodecError):
        encode({1, 2})
