"""Z3 itself, as a box that takes SMT-LIB text."""

import ctypes
import sys
import time
from contextlib import suppress

from z3 import Z3Exception, z3core

from provekit_lsp.verifier.solver.smtlib import PRELUDE

_TRIM_THRESHOLD, _MMAP_THRESHOLD = -1, -3
_KEPT_BYTES = 32 << 20


class SolverError(Exception):
    """Z3 refused a command."""


class Context:
    """Once Z3 has refused a premise, every later answer is void."""

    def __init__(self) -> None:
        config = z3core.Z3_mk_config()
        self._handle = z3core.Z3_mk_context_rc(config)
        z3core.Z3_del_config(config)
        # Without a handler, Z3 ends the process on an error instead of reporting it.
        self._handler = z3core.Z3_set_error_handler(self._handle, lambda *_: None)
        self._refusal = ""
        self.ran_out_of_time = False
        # Z3 builds its solver at the first push, so that is part of getting ready.
        self.tell(f"(set-option :produce-unsat-cores true){PRELUDE}(push)(check-sat)(pop)")

    def tell(self, commands: str) -> None:
        try:
            self.ask(commands)
        except SolverError as error:
            self._refusal = str(error)

    def ask(self, commands: str) -> str:
        if self._refusal:
            raise SolverError(self._refusal)
        try:
            return str(z3core.Z3_eval_smtlib2_string(self._handle, commands))
        except Z3Exception as error:
            raise SolverError(str(error)) from error

    def check(self, strategy: str, limit: int, milliseconds: int) -> str:
        """The limits are lifted afterwards, or they would also stop a later push."""
        started = time.monotonic()
        try:
            limits = f"(set-option :rlimit {limit})(set-option :timeout {milliseconds})"
            return self.ask(limits + strategy).strip()
        finally:
            self.ran_out_of_time = (time.monotonic() - started) * 1000 >= milliseconds
            self.tell("(set-option :rlimit 0)")

    def close(self) -> None:
        z3core.Z3_del_context(self._handle)


_spare: list[Context] = []


def prepare() -> None:
    """Make the next context ahead of time."""
    if not _spare:
        _spare.append(Context())


def take_context() -> Context:
    return _spare.pop() if _spare else Context()


def _keep_freed_memory() -> None:
    """A context's tables are large. If glibc hands them back to the kernel each time, a new
    context costs 9 ms in page faults; if it keeps them, 1 ms."""
    if sys.platform == "linux":
        with suppress(OSError, AttributeError):
            libc = ctypes.CDLL(None)
            libc.mallopt(_MMAP_THRESHOLD, _KEPT_BYTES)
            libc.mallopt(_TRIM_THRESHOLD, 2 * _KEPT_BYTES)


_keep_freed_memory()
