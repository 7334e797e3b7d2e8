"""How a project's tests declare a test, assert and spy."""

import re
from dataclasses import dataclass, field

from provekit_lsp.languages.typescript.editing.frameworks import MOCHA, NODE_TEST, Setup
from provekit_lsp.languages.typescript.editing.mocks import Spy

_ASSERTIONS = {
    "equal": (
        "expect({0}).toEqual({1});",
        "expect({0}).to.deep.equal({1});",
        "assert.deepStrictEqual({0}, {1});",
    ),
    "true": ("expect({0}).toBeTruthy();", "expect({0}).to.be.ok;", "assert.ok({0});"),
    "unlike": (
        "expect({0}).not.toMatch({1});",
        "expect({0}).not.to.match({1});",
        "assert.ok(!{1}.test({0}));",
    ),
    "not a": (
        "expect({0}).not.toBeInstanceOf({1});",
        "expect({0}).not.to.be.instanceOf({1});",
        "assert.ok(!({0} instanceof {1}), String({0}));",
    ),
    "not named": (
        'expect({0}).not.toHaveProperty("name", "{1}");',
        'expect({0}).not.to.have.property("name", "{1}");',
        'assert.notStrictEqual(Object({0}).name, "{1}");',
    ),
    "returns": (
        "expect(() => {0}).not.toThrow();",
        "expect(() => {0}).not.to.throw();",
        "assert.doesNotThrow(() => {0});",
    ),
}
_EXPECT, _CHAI, _ASSERT = range(3)
_PACKAGES = {"jest": "@jest/globals"}


@dataclass
class Wording:
    """`needs` gathers each name that the words use, with its import: a binding and a package."""

    setup: Setup
    needs: dict[str, tuple[str, str]] = field(default_factory=dict)

    def test(self) -> str:
        sample = self.setup.sample
        says_it = len(re.findall(rb"\bit\(", sample)) > len(re.findall(rb"(?<!\.)\btest\(", sample))
        return self._of_framework("it" if says_it or self.setup.framework == MOCHA else "test")

    def assertion(self, kind: str, *operands: str) -> str:
        sample, has_expect = self.setup.sample, self.setup.framework in ("jest", "vitest")
        has_chai = re.search(rb"""["']chai["']""", sample) is not None
        if re.search(rb"\bassert[.(]", sample) and b"expect(" not in sample:
            style = _ASSERT
        else:
            style = _CHAI if has_chai else _EXPECT if has_expect else _ASSERT
        if style == _EXPECT:
            self._of_framework("expect")
        elif has_chai:
            name = "expect" if style == _CHAI else "assert"
            self.needs[name] = (name, "chai")
        else:
            # A default import would need `esModuleInterop`.
            self.needs["assert"] = ("strict as assert", "node:assert")
        return _ASSERTIONS[kind][style].format(*operands)

    def spy(self, spy: Spy, function: str) -> tuple[str, str]:
        """An expression that starts the spy, and the call on its value that ends it."""
        place = f'{spy.holder}, "{spy.method}"'
        if self.setup.framework in (MOCHA, NODE_TEST):
            self.needs["mock"] = ("mock", NODE_TEST)
            return f"mock.method({place}, {function})", ".mock.restore()"
        tool = self._of_framework("vi" if self.setup.framework == "vitest" else "jest")
        return f"{tool}.spyOn({place}).mockImplementation({function})", ".mockRestore()"

    def _of_framework(self, name: str) -> str:
        # Jest's own object is no global in a module.
        if not self.setup.has_globals or (name == "jest" and self.setup.is_module):
            self.needs[name] = (name, _PACKAGES.get(self.setup.framework, self.setup.framework))
        return name
