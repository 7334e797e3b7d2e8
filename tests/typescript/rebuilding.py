"""Print lowered code as plain JavaScript, so that a runtime can compare it with its source.

Every local is declared once at the top of its function, and no construct that lowering removes
is used, so the runtime's own scoping and short cuts cannot hide a mistake.
"""

import json

from provekit_lsp.ir import code
from provekit_lsp.languages.typescript.printing import scalar

_WORDS = {"not": "!", "and": "&&", "or": "||"}


def function(node):
    parameters = [each.name for each in node.parameters]
    others = [name(each) for each in node.variables if each not in parameters]
    body = (f"let {', '.join(others)};" if others else "") + block(node.body)
    return f"(({', '.join(map(parameter, node.parameters))}) => {{{body}}})"


def parameter(node):
    default = "" if node.default is None else f" = {expression(node.default)}"
    return "..." * (node.passing is code.Passing.REST) + name(node.name) + default


def name(local):
    return "v_" + local.replace("#", "$").replace("%", "$$")


def listed(nodes):
    return ", ".join(map(expression, nodes))


def expression(node):
    match node:
        case code.Const(value):
            return f"({scalar(value)})"
        case code.Local(local):
            return name(local)
        case code.Global(known):
            return known
        case code.Attribute(target, member):
            return f"{expression(target)}[{json.dumps(member)}]"
        case code.Index(target, key):
            return f"{expression(target)}[{expression(key)}]"
        case code.Operator(word, (operand,)):
            return f"({_WORDS.get(word, word)} {expression(operand)})"
        case code.Operator(word, (left, right)) | code.Logical(word, left, right):
            return f"({expression(left)} {_WORDS.get(word, word)} {expression(right)})"
        case code.Conditional(test, then, otherwise):
            return f"({expression(test)} ? {expression(then)} : {expression(otherwise)})"
        case code.Spread(value):
            return f"...{expression(value)}"
        case code.Call(callee, arguments):
            return f"({'new ' * node.construct}{expression(callee)}({listed(arguments)}))"
        case code.Items(_, items):
            return f"[{listed(items)}]"
        case code.Entries(entries):
            keyed = ((f"[{expression(k)}]: " if k else "") + expression(v) for k, v in entries)
            return f"({{{', '.join(keyed)}}})"
        case code.Template(parts):
            return f"''.concat({listed(parts)})"
        case code.Regex(pattern, flags):
            return f"/{pattern}/{flags}"
        case code.Closure(inner):
            return function(inner)
        case code.Sequenced(steps, value):
            return f"(() => {{{block(steps)} return {expression(value)}}})()"
        case code.Declared(value):
            return expression(value)
    raise NotImplementedError(node)


def block(statements):
    return "".join(map(statement, statements))


def statement(node):
    match node:
        case code.Assign(target, value):
            return f"{expression(target)} = {expression(value)};"
        case code.Unpack(names, value, _, rest):
            targets = ("..." * (at == rest) + name(each) for at, each in enumerate(names))
            return f"[{', '.join(targets)}] = {expression(value)};"
        case code.Delete(target):
            return f"delete {expression(target)};"
        case code.Evaluate(value):
            return f"{expression(value)};"
        case code.Branch(test, then, otherwise):
            return f"if ({expression(test)}) {{{block(then)}}} else {{{block(otherwise)}}}"
        case code.Loop(label, test, body, _, step):
            header = f"for (; {expression(test)}; (() => {{{block(step)}}})())"
            return f"{label}: {header} {{{block(body)}}}"
        case code.ForEach(label, item, iterable, body):
            return f"{label}: for ({name(item)} of {expression(iterable)}) {{{block(body)}}}"
        case code.Labelled(label, body):
            return f"{label}: {{{block(body)}}}"
        case code.Break(label):
            return f"break {label};"
        case code.Continue(label):
            return f"continue {label};"
        case code.Raise(value):
            return f"throw {expression(value)};"
        case code.Try(body, handlers, _, final):
            caught = (
                f"catch (e) {{{name(each.name) if each.name else 'e'} = e; {block(each.body)}}}"
                for each in handlers
            )
            return f"try {{{block(body)}}} {''.join(caught)} finally {{{block(final)}}}"
        case code.Return(value):
            return f"return {'' if value is None else expression(value)};"
    raise NotImplementedError(node)
