"""A layout that is patched after an edit equals one that is made afresh."""

import random

from provekit_lsp.languages.python.frontend.reading.layout import after_edit, lay_out

TEXT = b"""import math  # top

@cached
def area(radius):
    # pre: radius >= 0
    label = "a # b"
    return math.pi * radius**2


class Shape:
    def scale(self, by):  # grows
        for side in self.sides:
            side.length *= by
        return self

    def name(self):
        return "shape"
        # after the last statement

    sides = ()
def last(): return 1
"""
INSERTIONS = (
    *(
        b"",
        b"x",
        b" ",
        b"\n",
        b"#",
        b"# note\n",
        b"\\",
        b"(",
        b'"',
        b'"""',
        b"\t",
        b"\f",
        b"; y = 1",
    ),
    *(
        b"\n    y = 1",
        b"\n        y = 1",
        b"\ny = 1\n",
        b"\n    def inner(): pass\n",
        b"\ndef g():\n ",
    ),
)


def test_patched_layouts_equal_fresh_ones():
    chance, layout, patched = random.Random(0), lay_out("a.py", TEXT), 0
    for _ in range(3000):
        at = chance.randrange(len(TEXT))
        text = TEXT[:at] + chance.choice(INSERTIONS) + TEXT[at + chance.choice((0, 0, 1, 4)) :]
        if found := after_edit(layout, TEXT, text):
            assert found == lay_out("a.py", text), text.decode()
            patched += 1
    assert patched > 200
