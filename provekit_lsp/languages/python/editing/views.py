"""How a web framework's view says that a row is missing."""

import ast
import re
from dataclasses import dataclass

from provekit_lsp.ir.source import Edit, Span
from provekit_lsp.languages.python.editing.document import Document
from provekit_lsp.languages.python.frontend.reading.parsing import Def, dotted

_ROUTES = ("route", "get", "post", "put", "patch", "delete")
_ANSWERS = {
    "fastapi": ("fastapi", "HTTPException", "raise HTTPException(status_code=404)"),
    "flask": ("flask", "abort", "abort(404)"),
    "django": ("django.http", "Http404", "raise Http404"),
}
_RAISED = {"abort": "werkzeug.exceptions.NotFound"}


@dataclass(frozen=True, slots=True)
class NotFound:
    """`exception` is the full name of the class that the statement raises."""

    statement: str
    exception: str
    imports: tuple[Edit, ...]


def not_found(document: Document, function: Def | None) -> NotFound | None:
    """None unless the function is a view."""
    pattern = rf"^(?:from|import) ({'|'.join(_ANSWERS)})\b".encode()
    framework = re.search(pattern, document.text, re.MULTILINE)
    if function is None or framework is None:
        return None
    calls = (each.func for each in function.decorator_list if isinstance(each, ast.Call))
    is_routed = any(dotted(each).rpartition(".")[2] in _ROUTES for each in calls)
    takes_a_request = "request" in (each.arg for each in function.args.args[:2])
    if not (takes_a_request if framework[1] == b"django" else is_routed):
        return None
    module, name, statement = _ANSWERS[framework[1].decode()]
    exception = _RAISED.get(name, f"{module}.{name}")
    if document.fresh_name(name) != name:
        return NotFound(statement, exception, ())
    at = framework.start()
    return NotFound(statement, exception, (Edit(Span(at, at), f"from {module} import {name}\n"),))
