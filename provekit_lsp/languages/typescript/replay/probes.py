"""Erase types, and have the code report its steps, calls, decisions and silent faults.

The names that start with `$$` are defined by the JavaScript engine in `runs/guest`. In every
function, `$$d` is the depth of the call, by which the engine keeps a stack of call sites.
"""

import json
import re
from collections.abc import Sequence
from zlib import crc32

from tree_sitter import Node

from provekit_lsp.languages.frontend.trees import text_of
from provekit_lsp.languages.replaying import Contract
from provekit_lsp.languages.typescript.frontend import nodes
from provekit_lsp.languages.typescript.frontend.handlers import inline_handler
from provekit_lsp.languages.typescript.frontend.nodes import bare, field, has_token, parts
from provekit_lsp.languages.typescript.replay.claims import under_contract
from provekit_lsp.languages.typescript.replay.eraser import Eraser
from provekit_lsp.languages.typescript.replay.slices import slice_of

_COMPARISONS = {
    "<": "lt",
    "<=": "le",
    ">": "gt",
    ">=": "ge",
    "==": "eq",
    "!=": "ne",
    "===": "same",
    "!==": "differs",
}
_FAULTY = {"/": "divide", "%": "modulo", "**": "power"}
_REFERENCES = ("identifier", *nodes.ACCESSES)
_LINKS = (*nodes.ACCESSES, "call_expression")
_LOOPS = ("while_statement", "do_statement", "for_statement")
_ALWAYS_THERE = frozenset(("Math", "Object", "Array", "Number", "String", "JSON", "console"))
_NAMING = ("variable_declarator", "pair", "assignment_expression", *nodes.FIELDS)
_LONGEST_CALL = 100
_NULLABLE = re.compile(r":\s*(Promise<)?[\w.\[\]\s|]+\|\s*(null|undefined)\s*>?")
_PARSING = ("parse", "safeParse", "parseAsync", "safeParseAsync")
_PARSES_A_NAME = re.compile(r"(?:Number\.)?parse(?:Int|Float)\(\w+(?:, *10)?\)")
_CLEAN_UP = ("catch_clause", "finally_clause")
_ASSERTIONS = ("invariant", "console.assert")


class Prober(Eraser):
    """`sites` gives the span of each number that a probe holds, and what else is known there."""

    def __init__(self, path: str, source: bytes, contracts: Sequence[Contract] = ()) -> None:
        super().__init__(source)
        self.sites: dict[int, dict[str, object]] = {}
        self._path = path
        self._contracts = {contract.name_span.end: contract for contract in contracts}
        self._asserted = [claim for each in contracts for claim in each.requires if claim.inline]

    def site(self, node: Node, *, end: int | None = None, **known: object) -> int:
        """An even number that is the same in every process. The next one up stands for true."""
        span = [node.start_byte, end or node.end_byte]
        number = crc32(f"{self._path}:{span}".encode()) & 0x7FFFFFFE
        self.sites.setdefault(number, {"place": [self._path, *span]}).update(known)
        return number

    def body(self, function: Node) -> str:
        name = _name_of(function)
        contract = self._take_contract(function, name)
        block = field(function, "body")
        if block.type == "statement_block":
            body = super().body(function)[1:-1]
        else:
            body = f"return ({self.emit(block)});"
        if contract:
            body = under_contract(body, contract, function, self._path)
        entry = self.site(
            name, function=[min(name.start_byte, function.start_byte), block.start_byte]
        )
        recursion = self._recursion(function, text_of(name))
        return f"{{ const $$d = $$enter({entry}); {recursion}{body}}}"

    def _take_contract(self, function: Node, name: Node) -> Contract | None:
        """The contract whose name ends between the start of this one's name and its body."""
        heading = range(
            min(name.start_byte, function.start_byte), field(function, "body").start_byte + 1
        )
        at = next((at for at in self._contracts if at in heading), None)
        return None if at is None else self._contracts.pop(at)

    def _recursion(self, function: Node, name: str) -> str:
        body = field(function, "body")
        if self.source.find(f"{name}(".encode(), body.start_byte, body.end_byte) < 0:
            return ""
        return f"$$calm() || $$recur({self._watch(function, _name_of(function), name)}); "

    def _watch(self, root: Node, at: Node, name: str = "") -> str:
        cut = slice_of(root, name)
        body = field(root, "body")
        is_headed = root.type in ("while_statement", "for_statement")
        end = (body.prev_sibling or body).end_byte if is_headed else None
        facts = {"feeding": sorted(cut.feeding), "exposed": sorted(cut.exposed)}
        site = self.site(at, end=end, **facts, linear=cut.linear)
        readers = (f"{json.dumps(n)}: () => {n}" for n in sorted(cut.names))
        return f"{site}, $$d, {{ {', '.join(readers)} }}"

    def on_class_body(self, node: Node) -> str:
        """Private names can be used only inside the class, so it lends out an `eval` of its own."""
        keys = filter(None, map(nodes.member_key, parts(node)))
        is_private = any(key.type == "private_property_identifier" for key in keys)
        lent = "static { $$lend(this, ($$code) => eval($$code)); }" if is_private else ""
        return "{" + lent + self.copy(node)[1:]

    def on_return_statement(self, node: Node) -> str:
        function = node.parent
        while function and function.type not in nodes.FUNCTIONS:
            function = function.parent
        declared = function and function.child_by_field_name("return_type")
        absent = declared and _NULLABLE.fullmatch(text_of(declared))
        if not absent or not parts(node):
            return self.copy(node)
        return f"return $$optional(({self.emit(parts(node)[0])}), {absent[2]});"

    def on_throw_statement(self, node: Node) -> str:
        return f"throw $$thrown({self.site(node)}, $$d, ({self.emit(parts(node)[0])}));"

    def on_try_statement(self, node: Node) -> str:
        """An error is placed before `finally` runs, since that may make calls of its own."""
        final, handler = (node.child_by_field_name(each) for each in ("finalizer", "handler"))
        if final is None:
            return self.copy(node)
        guarded = self.emit(field(node, "body"))
        if handler is not None:
            guarded = f"{{ try {guarded} {self.emit(handler)} }}"
        return f"try {guarded} catch ($$error) {{ throw $$passing($$error); }} {self.emit(final)}"

    def on_catch_clause(self, node: Node) -> str:
        parameter = node.child_by_field_name("parameter")
        bind = f"let {self.emit(parameter)} = $$error;" if parameter else ""
        body = self.emit(field(node, "body"))
        site = self.site(node, rethrows=_passes_on(node))
        return f"catch ($$error) {{ $$caught({site}, $$d, $$error); {bind}{body} }}"

    def on_if_statement(self, node: Node) -> str:
        test = field(node, "condition")
        return self.copy(node, {test: f"({self._test(test)})"})

    def on_ternary_expression(self, node: Node) -> str:
        test = field(node, "condition")
        return self.copy(node, {test: f"$$pass({self._test(test)})"})

    def on_switch_statement(self, node: Node) -> str:
        value = field(node, "value")
        return self.copy(node, {value: f"($$operand({self.emit(value)}))"})

    def on_switch_case(self, node: Node) -> str:
        colon = next(child for child in node.children if child.type == ":")
        return self.copy(node, {colon: f": $$item({self.site(node)});"})

    on_switch_default = on_switch_case

    def on_labeled_statement(self, node: Node) -> str:
        """A label has to stay on its loop, inside the block that is put around that."""
        body = field(node, "body")
        if body.type not in _LOOPS:
            return self.copy(node)
        return self._loop(body, f"{text_of(field(node, 'label'))}: ")

    def on_while_statement(self, node: Node) -> str:
        return self._loop(node, "")

    on_do_statement = on_for_statement = on_while_statement

    def _loop(self, node: Node, label: str) -> str:
        condition = node.child_by_field_name("condition")
        if condition and condition.type in ("expression_statement", "empty_statement"):
            condition = next(iter(parts(condition)), None)
        watch = self._watch(node, condition if node.type == "do_statement" and condition else node)
        test = (
            f"($$tick() || $$loop({watch})) && ({self._test(condition) if condition else 'true'})"
        )
        body = self.emit(field(node, "body"))
        if node.type == "do_statement":
            loop = f"do {{ {body}\n}} while ({test});"
        elif node.type == "while_statement":
            loop = f"while ({test}) {body}"
        else:
            start, step = map(node.child_by_field_name, ("initializer", "increment"))
            first = self.emit(start).rstrip("; ") if start else ""
            loop = f"for ({first}; {test}; {self.emit(step) if step else ''}) {body}"
        return f"{{ $$start({watch.partition(',')[0]}, $$d); {label}{loop}\n}}"

    def on_for_in_statement(self, node: Node) -> str:
        items, body = field(node, "right"), field(node, "body")
        site = self.site(items, subject=nodes.spoken(items))
        replaced = {body: f"{{ $$item({site}); {self.emit(body)}\n}}"}
        if field(node, "operator").type == "of":
            replaced[items] = f"$$over({site}, $$d, {self.emit(items)})"
        return self.copy(node, replaced)

    def _test(self, node: Node) -> str:
        """An expression of which only the truth matters."""
        node = bare(node)
        operator = node.child_by_field_name("operator")
        if node.type == "binary_expression" and operator and operator.type in ("&&", "||"):
            left, right = (self._test(field(node, side)) for side in ("left", "right"))
            return f"({left} {operator.type} {right})"
        if node.type == "unary_expression" and operator and operator.type == "!":
            return "!" + self._test(field(node, "argument"))
        return self._truth(node, f"({self.emit(node)})")

    def _truth(self, node: Node, value: str) -> str:
        node = bare(node)
        callee = node.child_by_field_name("function")
        is_lookup = callee is not None and callee.type == "member_expression"
        hook = "present" if is_lookup or node.type in _REFERENCES else "test"
        return f"$${hook}({self.site(node, cleans=_is_in_clean_up(node))}, {value})"

    def on_binary_expression(self, node: Node) -> str:
        operator = field(node, "operator").type
        left, right = field(node, "left"), field(node, "right")
        if operator in ("&&", "||"):
            test, other = self._truth(left, f"$$keep({self.emit(left)})"), self.emit(right)
            branches = f"$$kept() : ({other})" if operator == "||" else f"({other}) : $$kept()"
            return f"$$pass({test} ? {branches})"
        if operator in _COMPARISONS:
            return f"$${_COMPARISONS[operator]}({self.emit(left)}, {self.emit(right)})"
        if operator in _FAULTY:
            site = self.site(node, subject=nodes.spoken(right))
            return (
                f"$${_FAULTY[operator]}({site}, $$d, {self._number(left)}, {self._number(right)})"
            )
        if operator in ("+", "-", "*"):
            return self.copy(node, {left: self._number(left), right: self._number(right)})
        if operator == "??":
            return self.copy(node, {left: f"$$nullable({self.emit(left)})"})
        if operator == "in":
            return self.copy(node, {right: self._defined(node, right)})
        return self.copy(node)

    def on_augmented_assignment_expression(self, node: Node) -> str:
        operator = field(node, "operator").type
        left, right = field(node, "left"), field(node, "right")
        if operator in ("/=", "%="):
            site = self.site(node, subject=nodes.spoken(right))
            dividend = self.emit(left) if _reads_harmlessly(left) else "1"
            divisor = f"$$divisor({site}, $$d, {dividend}, {self._number(right)})"
            return self._changing(left, self.copy(node, {right: divisor}))
        if operator == "||=" and (name := nodes.dotted(left)):
            test = self._truth(left, self.emit(left))
            return f"$$pass({test} ? {name} : {name} = {self.emit(right)})"
        if operator in ("+=", "-=", "*=", "**="):
            return self._changing(left, self.copy(node, {right: self._number(right)}))
        return self.copy(node)

    def on_unary_expression(self, node: Node) -> str:
        operand, operator = field(node, "argument"), field(node, "operator").type
        if operator == "!":
            return f"!$$truth({self.emit(operand)})"
        if operator != "typeof":
            return self.copy(node)
        typed = f"$$typed({self.emit(operand)})"
        # Only `typeof` itself can take a name that is not declared.
        is_name = bare(operand).type == "identifier"
        return (
            f'$$pass({self.copy(node)} === "undefined" ? "undefined" : {typed})'
            if is_name
            else typed
        )

    def on_update_expression(self, node: Node) -> str:
        return self._changing(field(node, "argument"), self.copy(node))

    def _changing(self, target: Node, change: str) -> str:
        """Look at the old value first, where reading it twice can do no harm."""
        if bare(target).type in nodes.ACCESSES and _reads_harmlessly(target):
            return f"$$pass(({self._number(target)}, {change}))"
        return change

    def _number(self, node: Node) -> str:
        """Arithmetic on undefined makes a NaN in silence."""
        inner = bare(node)
        if inner.type not in (*_REFERENCES, "call_expression"):
            return self.emit(node)
        indexed = inner.type == "subscript_expression"
        site = self.site(inner, undefined="index-out-of-range" if indexed else "null-dereference")
        if _PARSES_A_NAME.fullmatch(self.cut(inner.start_byte, inner.end_byte)):
            self.site(inner, parses=True)
        return f"$$number({site}, $$d, {self.emit(node)})"

    def on_member_expression(self, node: Node) -> str:
        target = field(node, "object")
        if target.type in ("this", "super"):
            return self.copy(node)
        if _is_optional(node):
            return self.copy(node, {target: f"$$nullable({self.emit(target)})"})
        if _is_parsing(node):
            return self.copy(node, {target: f"$$parser({self._defined(node, target)})"})
        if _is_in_optional_chain(node):
            return self._later_link(node, target)
        if target.type == "identifier" and text_of(target) in _ALWAYS_THERE:
            return self.copy(node)
        return self.copy(node, {target: self._defined(node, target)})

    on_subscript_expression = on_member_expression

    def _later_link(self, node: Node, target: Node) -> str:
        """A probe around the target would end the chain, so this one goes around the key."""
        probe = f"$$link({self.site(node, subject=nodes.spoken(target))}, $$d, "
        if key := node.child_by_field_name("index"):
            return self.copy(node, {key: f"{probe}({self.emit(key)}))"})
        name = field(node, "property")
        if name.type != "property_identifier":
            return self.copy(node)
        dot = next(child for child in node.children if child.type == ".")
        return self.copy(node, {dot: "[", name: f'{probe}"{text_of(name)}")]'})

    def on_variable_declarator(self, node: Node) -> str:
        value = node.child_by_field_name("value")
        pattern = field(node, "name")
        if value and pattern.type != "identifier":
            # It is the read of the first member that fails.
            members = parts(pattern) if pattern.type == "object_pattern" else []
            return self.copy(node, {value: self._defined(next(iter(members), node), value)})
        return super().on_variable_declarator(node)

    def on_object(self, node: Node) -> str:
        if not any(each.type == "spread_element" for each in parts(node)):
            return self.copy(node)
        return f"$$merged($$listed(), {self.copy(node)})"

    def on_spread_element(self, node: Node) -> str:
        if node.parent and node.parent.type == "object":
            return self.copy(node)
        return "..." + self._defined(node, parts(node)[0])

    def _defined(self, operation: Node, value: Node) -> str:
        member = operation.child_by_field_name("property")
        site = self.site(operation, subject=nodes.spoken(value), member=member and text_of(member))
        return f"$$defined({site}, $$d, ({self.emit(value)}))"

    def on_call_expression(self, node: Node) -> str:
        callee = field(node, "function")
        listed = node.child_by_field_name("arguments")
        if callee.type == "import":
            return self.copy(node, {callee: "$$import"})
        if listed is None or listed.type != "arguments":
            return self.copy(node)
        site = self._call_site(node)
        replaced = {listed: self._arguments(site, node)}
        if nodes.dotted(callee) in _ASSERTIONS:
            return f"$$after($$d, $$assertion{replaced[listed]})"
        if callee.type == "identifier" and not _is_optional(node):
            replaced[callee] = self._defined(node, callee)
        call = self.copy(node, replaced)
        is_link = _is_in_optional_chain(node) and _is_followed(node)
        return call if is_link else f"$$after($$d, {call})"

    def on_new_expression(self, node: Node) -> str:
        constructor = self.emit(field(node, "constructor"))
        if constructor == "RegExp" and any(map(_is_composed, nodes.arguments_of(node)[:1])):
            self.site(node, composed=True)
        return f"$$after($$d, new ({constructor}){self._arguments(self._call_site(node), node)})"

    def _call_site(self, call: Node) -> int:
        end = min(call.end_byte, call.start_byte + _LONGEST_CALL)
        text = " ".join(self.cut(call.start_byte, end).split())
        text += "…" * (end < call.end_byte)
        literal = all(each.type in ("string", "number") for each in nodes.arguments_of(call))
        for claim in self._asserted:
            if call.start_byte <= claim.span.start < call.end_byte:
                self.site(call, claim=claim.text)
        return self.site(call, text=text, literal=literal)

    def _arguments(self, site: int, call: Node) -> str:
        """The call's site goes on the stack once the last argument has been evaluated."""
        arguments = [self.emit(each) for each in nodes.arguments_of(call)] or ["...$$none"]
        last = arguments.pop()
        if (handler := inline_handler(call)) is not None:
            last = f"$$handler({self.site(handler[1])}, {last})"
        spread = "..." if last.startswith("...") else ""
        arguments.append(f"{spread}$$at({site}, $$d, {last.removeprefix('...')})")
        return "(" + ", ".join(arguments) + ")"


def _name_of(function: Node) -> Node:
    """The node that names a function, which may be what it is assigned to, or else itself."""
    owner = function.parent
    while owner and owner.type in nodes.TRANSPARENT:
        owner = owner.parent
    outer = owner and (nodes.member_key(owner) or owner.child_by_field_name("left"))
    is_value = function.type in nodes.FUNCTION_VALUES and owner and owner.type in _NAMING
    name = (outer if is_value else None) or function.child_by_field_name("name")
    if name and name.type == "member_expression":
        return field(name, "property")
    return name or function.children[0]


def _is_in_optional_chain(node: Node) -> bool:
    """Whether a `?.` at or before this link may cut the chain short."""
    while node.type in (*_LINKS, "non_null_expression"):
        if _is_optional(node):
            return True
        node = node.children[0]
    return False


def _reads_harmlessly(target: Node) -> bool:
    plain = ("identifier", "this", "number", *nodes.ACCESSES)
    return all(node.type.endswith(plain) for node in nodes.descendants(bare(target)))


def _is_optional(link: Node) -> bool:
    return has_token(link, "optional_chain") or has_token(link, "?.")


def _is_in_clean_up(node: Node) -> bool:
    holder = node.parent
    while holder and holder.type not in (*nodes.FUNCTIONS, *_CLEAN_UP):
        holder = holder.parent
    return holder is not None and holder.type in _CLEAN_UP


def _passes_on(clause: Node) -> bool:
    """Whether a handler ends by throwing, or by a call of a helper that is named for that."""
    last = parts(field(clause, "body"))[-1:]
    return bool(last and re.match(r"(this\.)?throw", text_of(last[0])))


def _is_parsing(member: Node) -> bool:
    """Whether a schema may be about to check data."""
    name, call = member.child_by_field_name("property"), member.parent
    is_called = call is not None and call.child_by_field_name("function") == member
    is_plain = not _is_in_optional_chain(member) and text_of(member) != "JSON.parse"
    return is_called and is_plain and name is not None and text_of(name) in _PARSING


def _is_composed(text: Node) -> bool:
    return bare(text).type in ("template_string", "binary_expression")


def _is_followed(link: Node) -> bool:
    parent = link.parent
    return bool(
        parent and parent.type in (*_LINKS, "non_null_expression") and parent.children[0] == link
    )
