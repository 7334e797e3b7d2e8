"""What a client sends to a server, and the operations that trust it."""

import re

from provekit_lsp.beliefs.facts import NOTHING_KNOWN, Fact, as_of_holders
from provekit_lsp.beliefs.reader import Reader
from provekit_lsp.ir import code
from provekit_lsp.ir.code import own_parameters
from provekit_lsp.ir.doubts import Sign
from provekit_lsp.ir.proofs import Rule
from provekit_lsp.ir.types import Basic, Opaque, Type
from provekit_lsp.ir.walk import walk

SENT = Opaque("sent")
FIELDS = Opaque("fields")
HEADERS = Opaque("headers")
CLEANED = Opaque("cleaned")
"""A Django form's data while the form is being cleaned."""

_SIGNS: dict[Type, Sign] = {FIELDS: Sign.SENT, HEADERS: Sign.DOCUMENTED, CLEANED: Sign.FORM}
_URL_KEY = Opaque("key")
_PARSERS = {
    **dict.fromkeys(("builtins.int", "builtins.float", "decimal.Decimal"), "not a number"),
    **dict.fromkeys(("json.loads", "JSON.parse"), "not JSON"),
    "datetime.date.fromisoformat": "not a date",
    "datetime.datetime.fromisoformat": "not a date",
    "datetime.datetime.strptime": "not a date",
    "uuid.UUID": "not a UUID",
    "URL": "not a URL",
    "decodeURIComponent": '"%"',
}
_KEEP = ("strip", "trim", "lower", "toLowerCase", "toString", "decode")
_VALIDATES = re.compile(r"(?i)valid|canparse|match$|^test$|^is_?(digit|num|dec|uuid|url|int)")
_OF_THE_SERVER = re.compile(r"(?!HTTP_)[A-Z_]+|wsgi\..*")
_OPTIONAL_HEADER = re.compile(r"(?i)\w+(-\w+)+|accept|authorization|cookie|origin|range|referer")


def of_parameter(function: code.Function, parameter: code.Parameter) -> Fact | None:
    """A Django view's parameters after the request are parts of its URL."""
    first, *rest = own_parameters(function) or (parameter,)
    is_view = first.name == "request" and not function.name.rpartition(".")[2].startswith("_")
    is_key = parameter.name.rpartition("_")[2] in ("pk", "id", "slug", "uuid", "username")
    is_plain = parameter.guessed or parameter.type in (Basic.ANY, Basic.STR, Basic.INT)
    return Fact(_URL_KEY) if is_view and is_key and is_plain and parameter in rest else None


def member(r: Reader, node: code.Attribute, holder: Fact) -> Fact | None:
    if node.name == "cleaned_data" and not r.is_javascript and _cleaned_field(r) is not None:
        return Fact(CLEANED)
    if r.is_javascript and _may_lack(holder, node.name):
        return Fact(SENT, r.lack(_SIGNS[holder.type], node, r.nothing, ()))
    return None


def item(r: Reader, node: code.Index, holder: Fact) -> Fact | None:
    key = node.key.value if isinstance(node.key, code.Const) else None
    if not isinstance(key, str) or holder.type not in _SIGNS:
        return None
    if r.is_javascript:
        return member(r, code.Attribute(node.target, key, node.site), holder)
    is_form = holder.type == CLEANED
    if key != _cleaned_field(r) if is_form else _may_lack(holder, key):
        lack = r.lack(_SIGNS[holder.type], node, "absent", node.target)
        r.need(lack, node, node.site, Rule.MISSING_KEY, "reads {}")
    return NOTHING_KNOWN if is_form else Fact(SENT)


def method(r: Reader, node: code.Call, holder: Fact, given: list[Fact]) -> Fact | None:
    match node.callee, node.arguments:
        case code.Attribute(_, name), _ if holder.type == SENT and name in _KEEP:
            return Fact(SENT)
        case code.Attribute(code.Super(), "clean"), () if not r.is_javascript:
            return Fact(CLEANED)
        case code.Attribute(form, "get"), (code.Const(key),) if holder.type == CLEANED:
            lack = as_of_holders(r.lack(Sign.FORM, node, r.none, form))
            return Fact(missing=None if key == _cleaned_field(r) else lack)
        case code.Attribute(rows, "get"), () if _is_query(rows, holder) and not r.handlers:
            # Django answers with the error 500, where the author would want 404.
            keys = (each for each in given if each.type in (SENT, _URL_KEY))
            if next(keys, None) and "exists" not in _called(r):
                lack = r.lack(Sign.SENT, node, "no row", ())
                r.need(lack, node, node.site, Rule.MISSING_KEY, "lets DoesNotExist escape")
    return None


def note_parsing(r: Reader, node: code.Call, name: str, given: list[Fact]) -> None:
    is_relative = name == "URL" and len(given) > 1
    if name in _PARSERS and node.arguments and given[0].type == SENT and not is_relative:
        text = node.arguments[0]
        is_checked = r.key(text) in r.state.examined or any(map(_VALIDATES.search, _called(r)))
        if not (r.handlers or is_checked):
            failure = f"passes {r.text(text)} to {r.text(node.callee)}(), and fails if it is"
            r.doubt(Rule.DOMAIN_ERROR, node.site, Sign.SENT, f"{failure} {_PARSERS[name]}")


def _may_lack(holder: Fact, key: str) -> bool:
    if holder.type == HEADERS:
        return bool(_OPTIONAL_HEADER.fullmatch(key))
    return holder.type == FIELDS and not _OF_THE_SERVER.fullmatch(key)


def _is_query(rows: code.Expr, holder: Fact) -> bool:
    is_typed = isinstance(holder.type, Opaque) and holder.type.name == "django.QuerySet"
    return is_typed or getattr(rows, "name", "") == "objects"


def _called(r: Reader) -> set[str]:
    calls = (each for each in walk(r.unit.function.body) if isinstance(each, code.Call))
    return {getattr(each.callee, "name", "") for each in calls}


def _cleaned_field(r: Reader) -> str | None:
    """The field that the method cleans, which is empty for the whole form's."""
    verb, _, field = r.unit.function.name.rpartition(".")[2].partition("_")
    return field if verb == "clean" and r.unit.owner else None
