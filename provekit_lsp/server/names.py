"""The names that editors rely on. docs/editors.md describes them."""

from enum import StrEnum

SOURCE = "provekit"
"""The source of diagnostics, and the section of the editor's settings."""

STATUS = "provekit/status"
SHOW_TEXT = "provekit/showText"


class Command(StrEnum):
    CHECK_FILE = "provekit.checkFile"
    CHECK_WORKSPACE = "provekit.checkWorkspace"
    EXPLAIN = "provekit.explain"
    SHOW_SMT = "provekit.showSmt"
    RUN_WITNESS = "provekit.runWitness"
    FALSIFY = "provekit.falsify"
    DISMISS = "provekit.dismiss"
    CANCEL = "provekit.cancel"
    SHOW_REPORT = "provekit.showReport"
    CLEAR_CACHE = "provekit.clearCache"
    APPLY_FIX = "provekit.applyFix"
    SHOW_TEST = "provekit.showTest"
