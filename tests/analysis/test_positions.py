import pytest

from provekit_lsp.results.positions import Lines, Position

TEXT = "a\né😀\u2028\fx\n".encode()


def test_columns_are_counted_in_each_encoding():
    assert Lines(TEXT).position(TEXT.index(b"x")) == Position(line=1, utf8=10, utf16=5, utf32=4)


@pytest.mark.parametrize("encoding", ["utf-8", "utf-16", "utf-32"])
def test_a_position_leads_back_to_its_offset(encoding):
    lines, text = Lines(TEXT), TEXT.decode()
    for offset in (len(text[:end].encode()) for end in range(len(text) + 1)):
        position = lines.position(offset)
        assert lines.offset(position.line, position.column(encoding), encoding) == offset


def test_positions_past_an_end_mean_that_end():
    assert Lines(TEXT).offset(0, 99) == 1
    assert Lines(TEXT).offset(99, 0) == len(TEXT)
