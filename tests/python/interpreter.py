"""Run lowered code on CPython's own values, so that lowering can be compared with the source."""

import builtins
import operator
from collections import ChainMap

from provekit_lsp.ir import code


class Jump(BaseException):
    """A break, a continue or a return, with its label or its value."""


class Frame:
    def __init__(self, module, cells):
        self.module = module
        self.cells = cells
        self.emitted = []

    def closure(self, function):
        def call(*given):
            frame = Frame(self.module, ChainMap({n: [] for n in function.variables}, self.cells))
            for index, parameter in enumerate(function.parameters):
                value = given[index] if index < len(given) else self.value(parameter.default)
                frame.cells[parameter.name][:] = [value]
            try:
                frame.run([code.Check(claim.test, claim.site) for claim in function.requires])
                frame.run(function.body)
            except Jump as jump:
                return jump.args[1]

        return call

    def values(self, nodes):
        return [
            v
            for n in nodes
            for v in (self.value(n.value) if type(n) is code.Spread else [self.value(n)])
        ]

    def key(self, node):
        if isinstance(node, code.Index):
            return self.value(node.key)
        return slice(*(part and self.value(part) for part in (node.start, node.stop, node.step)))

    def value(self, node):
        match node:
            case code.Const(value):
                return value
            case code.Local(name):
                if not self.cells[name]:
                    raise UnboundLocalError(name)
                return self.cells[name][0]
            case code.Global(name):
                return self.module.get(name, getattr(builtins, name.rpartition(".")[2], None))
            case code.Attribute(target, name):
                return getattr(self.value(target), name)
            case code.Index(target) | code.Slice(target):
                return self.value(target)[self.key(node)]
            case code.Operator("+=", operands):
                return operator.iadd(*self.values(operands))
            case code.Operator("-=", operands):
                return operator.isub(*self.values(operands))
            case code.Operator(name, (only,)):
                return eval(f"{name} a", {"a": self.value(only)})
            case code.Operator(name, (left, right)):
                return eval(f"a {name} b", {"a": self.value(left), "b": self.value(right)})
            case code.Logical(name, left, right):
                first = self.value(left)
                return self.value(right) if bool(first) == (name == "and") else first
            case code.Conditional(test, then, otherwise):
                return self.value(then if self.value(test) else otherwise)
            case code.Call(callee, arguments, _, keywords):
                return self.value(callee)(
                    *self.values(arguments), **{k: self.value(v) for k, v in keywords}
                )
            case code.Items(kind, items):
                return getattr(builtins, kind)(self.values(items))
            case code.Entries(entries):
                return {self.value(key): self.value(value) for key, value in entries}
            case code.Template(parts):
                return "".join(map(str, self.values(parts)))
            case code.Comprehension(kind, name, iterable, body):
                inner = Frame(self.module, self.cells)
                inner.step(code.ForEach("", name, iterable, body, -1))
                return getattr(builtins, kind, iter)(inner.emitted)
            case code.Closure(function):
                return self.closure(function)
            case code.Sequenced(steps, value):
                self.run(steps)
                return self.value(value)
            case code.Declared(value):
                return self.value(value)
        raise NotImplementedError(node)

    def store(self, target, value):
        match target:
            case code.Local(name):
                self.cells[name][:] = [value]
            case code.Global(name):
                self.module[name] = value
            case code.Attribute(holder, name):
                setattr(self.value(holder), name, value)
            case _:
                self.value(target.target)[self.key(target)] = value

    def run(self, block):
        for statement in block:
            self.step(statement)

    def until(self, kind, label, block):
        """Run a block, and say whether that jump ended it."""
        try:
            self.run(block)
        except Jump as jump:
            if jump.args != (kind, label):
                raise
            return True
        return False

    def loop(self, node, rounds):
        for _ in rounds:
            try:
                self.until(code.Continue, node.label, node.body)
            except Jump as jump:
                if jump.args != (code.Break, node.label):
                    raise
                return
        self.run(node.otherwise)

    def step(self, node):
        match node:
            case code.Assign(target, value):
                self.store(target, self.value(value))
            case code.Unpack(names, value, _, rest):
                pattern = "".join(f"{'*' * (i == rest)}v{i}," for i in range(len(names)))
                exec(f"{pattern} = value", found := {"value": self.value(value)})
                for index, name in enumerate(names):
                    self.store(code.Local(name), found[f"v{index}"])
            case code.Delete(code.Local(name) as target):
                self.value(target)
                self.cells[name].clear()
            case code.Delete(target):
                del self.value(target.target)[self.key(target)]
            case code.Evaluate(value):
                self.value(value)
            case code.Emit(value):
                self.emitted.append(self.value(value))
            case code.Check(test):
                assert self.value(test)
            case code.Branch(test, then, otherwise):
                self.run(then if self.value(test) else otherwise)
            case code.Loop(_, test):
                self.loop(node, iter(lambda: bool(self.value(test)), False))
            case code.ForEach(_, name, iterable):
                self.loop(node, (self.store(code.Local(name), it) for it in self.value(iterable)))
            case code.Labelled(label, body):
                self.until(code.Break, label, body)
            case code.Break(label) | code.Continue(label):
                raise Jump(type(node), label)
            case code.Return(value):
                raise Jump(code.Return, value and self.value(value))
            case code.Raise(value):
                raise self.value(value)
            case code.Try():
                self.attempt(node)

    def attempt(self, node):
        try:
            self.run(node.body)
        except Exception as error:
            names = {cls.__name__ for cls in type(error).__mro__}
            handler = next(
                (h for h in node.handlers if not h.catches or names & {*h.catches}), None
            )
            if handler is None:
                raise
            if handler.name:
                self.store(code.Local(handler.name), error)
            self.run(handler.body)
        else:
            self.run(node.otherwise)
        finally:
            self.run(node.final)
