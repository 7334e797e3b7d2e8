"""Where a file's units stand, and who can call them."""

import re

from provekit_lsp.ir.code import Role
from provekit_lsp.ir.program import Outline
from provekit_lsp.ir.source import MODULE_UNIT, Ref, Span, is_handler
from provekit_lsp.languages.frontend.protocol import Comment, FileOutline
from provekit_lsp.languages.typescript.frontend.modules.declarations import Kind
from provekit_lsp.languages.typescript.frontend.modules.module import Entry, Module
from provekit_lsp.languages.typescript.frontend.modules.uses import Action, Use, outside_casts
from provekit_lsp.languages.typescript.frontend.nodes import base_of, dotted, field

_TEST_PATH = re.compile(
    r"(?:^|/)(?:tests?|__tests__|specs?|e2e)/|(?:^|[/._-])(?:test|spec|bench)\.[cm]?[jt]sx?$"
)


def outline_of(module: Module) -> FileOutline:
    is_test = is_test_path(module.path)
    public = public_names(module)
    whole = Span(0, len(module.text))
    units = [Outline(Ref(module.path, MODULE_UNIT), whole, Span(0, 0), True, is_test=is_test)]
    units.extend(_outline(module, entry, public, is_test) for entry in module.entries.values())
    errors = [span.shifted(start) for start, chunk in module.chunks for span in chunk.errors]
    return FileOutline(tuple(units), _comments(module), tuple(errors))


def is_test_path(path: str) -> bool:
    return _TEST_PATH.search(path) is not None


def public_names(module: Module) -> set[str]:
    """The declared names that other files reach: exports, and what those stand for or extend."""
    pending = [name for exported, name in module.exports.items() if "." not in exported]
    pending += [name for exported, name in module.exports.items() if exported == "module.exports"]
    held: dict[str, list[str]] = {}
    for name, (declared, *_) in module.values.items():
        if "." in name and (not declared.namespace or name in module.exports):
            holder = declared.namespace[:-1] or name.partition(".")[0]
            held.setdefault("module.exports" if holder == "module" else holder, []).append(name)
    found: set[str] = set()
    while pending:
        name = pending.pop()
        if name in found:
            continue
        found.add(name)
        pending.extend(held.get(name, ()))
        for declared in module.values.get(name, ()):
            if declared.kind is Kind.ALIAS:
                pending.append(".".join((declared.source, *declared.members)))
            elif declared.kind is Kind.CLASS and declared.node and (base := base_of(declared.node)):
                pending.append(dotted(base))
            elif declared.node is not None and declared.node.type == "new_expression":
                pending.append(dotted(field(declared.node, "constructor")))
    return found


def _outline(module: Module, entry: Entry, public: set[str], is_test: bool) -> Outline:
    definition = entry.definition
    uses = _uses(module, entry)
    is_accessor = entry.role in (Role.GETTER, Role.SETTER)
    calls = [use for use in uses if is_accessor or _calls(use, entry)]
    escapes = len(calls) < len(uses) and any(
        _hands_out(use) for use in uses if not is_accessor and not _calls(use, entry)
    )
    callers = (module.unit_names[use.within] if use.within else MODULE_UNIT for use in calls)
    is_called_from_outside = is_handler(Ref(module.path, entry.name))
    return Outline(
        Ref(module.path, entry.name),
        definition.span.shifted(entry.start),
        definition.name_span.shifted(entry.start),
        is_called_from_outside
        or (not definition.private and (definition.holder in public or definition.name in public)),
        escapes or is_called_from_outside,
        tuple(dict.fromkeys(callers)),
        is_test,
    )


def _uses(module: Module, entry: Entry) -> list[Use]:
    """A member is matched by its own name alone, since any object may be its holder."""
    definition = entry.definition
    if entry.role is Role.CONSTRUCTOR:
        return module.uses(entry.owner.rpartition(".")[2])
    uses = module.uses(definition.word)
    if "." not in definition.name:
        return [use for use in uses if use.path == definition.name]
    return [use for use in uses if "." in use.path or definition.namespace]


def _calls(use: Use, entry: Entry) -> bool:
    extends = len(use.trail) > 1 and use.trail[1].type in ("extends_clause", "class_heritage")
    return use.action is Action.CALL or (extends and entry.role is Role.CONSTRUCTOR)


def _hands_out(use: Use) -> bool:
    if use.action is not Action.READ:
        return False
    parent = outside_casts(use.trail)[1:2]
    if parent and parent[0].type == "member_expression":
        return field(parent[0], "property").text in (b"call", b"apply", b"bind")
    return (
        not parent
        or parent[0].type != "binary_expression"
        or _is_logical(parent[0].children[1].type)
    )


def _is_logical(operator: str) -> bool:
    return operator in ("&&", "||", "??")


def _comments(module: Module) -> tuple[Comment, ...]:
    found = [
        Comment(span, module.text[span.start : span.end].decode("utf-8", "replace"))
        for span in module.layout.comments
    ]
    for start, chunk in module.chunks:
        found.extend(Comment(each.span.shifted(start), each.text) for each in chunk.comments)
    return tuple(sorted(found, key=lambda comment: comment.span.start))
