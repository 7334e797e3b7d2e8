"""Fill the holes of source templates with random, well-typed expressions.

In a form, `$i` is any expression of the kind `i`, `@i` a variable, and `#i` a literal.
"""

import re

_HOLE = re.compile(r"([$@#])([a-z])\b")


class Filler:
    """`forms` and `literals` list source texts by kind, which is a letter."""

    def __init__(self, random, forms, literals):
        self.random = random
        self.forms = dict(forms)
        self.literals = literals
        self.variables = {}
        self._count = 0

    def declare(self, kind):
        self._count += 1
        self.variables[f"{kind}{self._count}"] = kind
        return f"{kind}{self._count}"

    def variable(self, kind):
        names = [name for name, known in self.variables.items() if known == kind]
        return self.random.choice(names) if names else None

    def expression(self, kind, depth):
        if depth > 0 and self.random.random() > 0.3:
            return self.fill(self.forms[kind], depth - 1)
        variable = self.variable(kind) if self.random.random() < 0.8 else None
        return variable or self.random.choice(self.literals[kind])

    def fill(self, forms, depth):
        present = set(self.variables.values())
        usable = [form for form in forms if _kinds(form, "@") <= present]
        # A form whose holes can take only literals tests little.
        weights = [4 if _kinds(form, "$@") <= present else 1 for form in usable]
        (form,) = self.random.choices(usable, weights)
        return _HOLE.sub(lambda hole: self._filled(*hole.groups(), depth), form)

    def _filled(self, mark, kind, depth):
        if mark == "$":
            return self.expression(kind, depth)
        return self.variable(kind) if mark == "@" else self.random.choice(self.literals[kind])


def _kinds(form, marks):
    return {kind for mark, kind in _HOLE.findall(form) if mark in marks}
