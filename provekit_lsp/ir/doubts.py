"""Operations that are given a value which may be missing, each with the evidence for that."""

import re
from dataclasses import dataclass
from enum import StrEnum

from provekit_lsp.ir.proofs import CheckId
from provekit_lsp.ir.source import Node
from provekit_lsp.ir.values import Given

MODEL_KEY = re.compile(r"(\*|[\w@/-]+)((\.[\w$]+)+|(?<!\*)(?=\())(\(\d*\))?")
MODEL = re.compile(r"(?:(optional|rows|count|present)(?: |$))?([\w.]+)?( of argument)?")
"""The two sides of an entry among the models of the outside."""


class Sign(StrEnum):
    """A kind of evidence."""

    DECLARED = "declared-optional"
    COLUMN = "nullable-column"
    DOCUMENTED = "library-model"
    POLITE = "asked-with-get"
    RETURNED = "returned-by-callee"
    ONE_BRANCH = "set-on-one-branch"
    TESTED_BEFORE = "tested-before"
    TESTED_AFTER = "tested-after"
    DEFAULTED_AFTER = "defaulted-after"
    CLEARED = "cleared-during-await"
    OUT_OF_SCOPE = "out-of-scope"
    NEVER_SET = "never-defined"
    UNCAUGHT = "returned-inside-try"
    SEPARATOR = "separator-may-repeat"
    PASSED = "passed-nothing"
    CHAINED = "optional-chain"
    TESTED_ELSEWHERE = "tested-elsewhere"
    ATTEMPTED = "set-inside-try"
    UNSET = "read-before-set"
    CAUGHT = "any-error"
    SENT = "sent-by-client"
    FORM = "invalid-form"
    EMPTY = "may-be-empty"
    MISFIT = "does-not-fit"
    PROMISE = "not-awaited"
    OBJECT = "typeof-null"
    ARGUMENT = "argument"
    """Never shown: it follows a parameter through a callee, to find what that needs."""


@dataclass(frozen=True, slots=True)
class Doubt:
    """`failure` completes "the function ...". `given` is the answer that makes it fail."""

    check: CheckId
    sign: Sign
    failure: str
    given: Given | None = None
    trail: tuple[tuple[Node, str], ...] = ()
