"""The entry points of lowering: a function, a module's own code, a constant and a claim."""

import ast
import builtins
from collections.abc import Collection, Iterable, Iterator
from dataclasses import replace

from provekit_lsp.ir import code
from provekit_lsp.ir.program import Unit
from provekit_lsp.ir.source import MODULE_UNIT, Ref, Span
from provekit_lsp.languages.frontend.limits import Refused, check_size, too_deep
from provekit_lsp.languages.frontend.units import broken_unit
from provekit_lsp.languages.python.frontend.lowering import contracts
from provekit_lsp.languages.python.frontend.lowering.claims import Unreadable, lower_claim
from provekit_lsp.languages.python.frontend.lowering.context import Context
from provekit_lsp.languages.python.frontend.lowering.functions import Functions
from provekit_lsp.languages.python.frontend.reading.files import File
from provekit_lsp.languages.python.frontend.reading.parsing import Def, Parsed, type_parameters
from provekit_lsp.languages.python.frontend.reading.pieces import facts_of, parse_function
from provekit_lsp.languages.python.frontend.reading.symbols import Assigned, Symbol, Symbols
from provekit_lsp.languages.python.frontend.reading.uses import KEPT


def lower_function(context: Context, ref: Ref, text: bytes, generics: Collection[str]) -> Unit:
    """`generics` are the type parameters of the function's class."""
    facts = facts_of(text)
    try:
        check_size(len(text))
        if facts.fault:
            raise Refused(f"it has a syntax error: {facts.fault.message}")
        parsed, node = parse_function(text)
        lowering = Functions(context, parsed)
        lowering.generics.update(generics)
        function = lowering.function(node, [], is_method=bool(context.class_name))
        return lowering.draft.finish(ref, function, context.owner)
    except (Refused, RecursionError) as error:
        role = code.Role.METHOD if context.class_name else code.Role.FUNCTION
        return broken_unit(ref, facts.name, _reason(error), context.owner, role)


def given_parameters(context: Context, text: bytes) -> tuple[code.Parameter, ...]:
    """The parameters that a caller gives values for, without lowering the body."""
    parsed, node = parse_function(text)
    is_bound = bool(context.class_name) and "staticmethod" not in facts_of(text).decorators
    is_bound = is_bound and bool(node.args.posonlyargs or node.args.args)
    role = code.Role.METHOD if is_bound else code.Role.FUNCTION
    try:
        return tuple(Functions(context, parsed).signature(node, role, []))[is_bound:]
    except (Refused, RecursionError):
        return ()


def lower_module(context: Context, symbols: Symbols, variables: Collection[str]) -> Unit:
    """`variables` are the names to treat as locals. Sites are places in the skeleton."""
    ref = Ref(context.path, MODULE_UNIT)
    try:
        if symbols.faults:
            raise Refused(f"it has a syntax error: {symbols.faults[0].message}")
        lowering = _ModuleCode(context, symbols.parsed)
        site = lowering.draft.site(0, 0)
        lowering.declare(variables)
        body = lowering.block(symbols.parsed.tree.body)
        owned = tuple(lowering.scope.variables)
        function = code.Function(MODULE_UNIT, (), body, owned, site, role=code.Role.MODULE)
        for cls in symbols.classes.values():
            lowering.report_unreadable_invariants(cls.name, cls.node)
        return lowering.draft.finish(ref, function)
    except (Refused, RecursionError) as error:
        return broken_unit(ref, Span(0, 0), _reason(error), role=code.Role.MODULE)


def module_variables(file: File) -> tuple[str, ...]:
    """The module's names that its own code can treat as locals, since no function changes them."""
    symbols = file.symbols

    def is_local(name: str, found: list[Symbol]) -> bool:
        values = [each.value for each in found if isinstance(each, Assigned)]
        if not values:
            return False
        is_scalar = all(isinstance(each, ast.Constant) for each in values)
        reached = file.function_uses.exposure(name) < KEPT or name in symbols.named_in_classes
        maybe_builtin = (
            name in vars(builtins) or name.startswith("__") or bool(symbols.module.stars)
        )
        shared = name in file.rebound or "*" in file.rebound or (reached and not is_scalar)
        return not shared and not maybe_builtin

    return tuple(name for name, found in symbols.module.symbols.items() if is_local(name, found))


def lower_constant(context: Context, node: ast.expr) -> code.Expr:
    try:
        return Functions(context).expression(node)
    except (Refused, RecursionError):
        return code.Unknown("a deeply nested value", pure=True)


def lower_invariants(context: Context, parsed: Parsed, node: ast.ClassDef) -> Iterator[code.Claim]:
    lowering = Functions(context)
    lowering.generics.update(type_parameters(node))
    stated = contracts.stated_conditions(lowering, parsed, node)
    lowering.declare(["self"])
    return contracts.lower_conditions(lowering, stated, "inv", ["self"])


def lower_limits(context: Context, texts: Iterable[str]) -> Iterator[code.Claim]:
    """Invariants that a library's constructor enforces."""
    lowering = Functions(context)
    lowering.declare(["self"])
    stated = [contracts.Stated("inv", text, Span(0, 0), exception="ValueError") for text in texts]
    return contracts.lower_conditions(lowering, stated, "inv", ["self"])


def lower_extra_claim(context: Context, function: code.Function, text: str) -> code.Claim | None:
    lowering = Functions(context)
    names = [each.name for each in function.parameters]
    lowering.declare(names)
    if context.class_name and "self" not in names and names:
        lowering.scope.names["self"] = code.Local(names[0])
        names.append("self")
    # What the claim makes up must not take a name that the function has.
    lowering.draft.reserve(name for name in function.variables if name not in names)
    try:
        return code.Claim(text, lower_claim(lowering, text.strip(), names, after=True))
    except (Unreadable, RecursionError):
        return None


class _ModuleCode(Functions):
    def definition(self, node: Def | ast.ClassDef) -> code.Block:
        if self.is_local(node.name):
            return (code.Assign(self.variable(node.name), code.Unknown("a definition")),)
        return ()

    def imports(self, node: ast.Import | ast.ImportFrom) -> code.Block:
        names = [(alias.asname or alias.name).partition(".")[0] for alias in node.names]
        imported = code.Unknown("an import", pure=True)
        steps = [
            code.Assign(self.variable(name), imported) for name in names if self.is_local(name)
        ]
        # Under `try`, it matters that an import may fail.
        may_fail = [code.Evaluate(code.Unknown("an import"))] if node.col_offset else []
        return (*may_fail, *steps)

    def report_unreadable_invariants(self, name: str, node: ast.ClassDef) -> None:
        assert self.parsed is not None
        checker = Functions(replace(self.context, class_name=name), self.parsed)
        checker.draft = self.draft
        stated = contracts.stated_conditions(checker, self.parsed, node)
        checker.declare(["self"])
        list(contracts.lower_conditions(checker, stated, "inv", ["self"]))


def _reason(error: Refused | RecursionError) -> str:
    return str(error if isinstance(error, Refused) else too_deep())
