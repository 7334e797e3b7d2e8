"""Holds a reply to its role's schema."""

import re
from typing import TypeVar

from pydantic import BaseModel, ConfigDict, ValidationError

from provekit_lsp.llm.faults import BadReply
from provekit_lsp.llm.text import shorten

_FENCED = re.compile(r"\A```\w*\s*(.*?)\s*```\Z", re.DOTALL)


class Reply(BaseModel):
    """Every field is required and no other is allowed, as providers' strict modes demand."""

    model_config = ConfigDict(extra="forbid", strict=True, frozen=True)


R = TypeVar("R", bound=Reply)


def parse(model: str, text: str, schema: type[R]) -> R:
    if not text.strip():
        raise BadReply(f"{model} sent an empty reply.")
    try:
        return schema.model_validate_json(_FENCED.sub(r"\1", text.strip()))
    except ValidationError as error:
        first = error.errors()[0]
        place = ".".join(map(str, first["loc"]))
        problem = shorten(f"{place}: {first['msg']}" if place else first["msg"], 120)
        raise BadReply(f"{model} sent a malformed reply ({problem}).") from None
