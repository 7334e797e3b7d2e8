"""The record of attempts, as JSON Lines."""

import json
from datetime import UTC, datetime
from pathlib import Path

from provekit_lsp import __version__
from provekit_lsp.errors import AnalysisError
from provekit_lsp.features.falsify.results import Attempt, Request, Result
from provekit_lsp.ir import codec
from provekit_lsp.ir.digest import digest

VERSION = 1
_MOST_BYTES = 8 << 20


class Log:
    """Appends to the file that the user named, or else to one in the cache folder that rotates."""

    def __init__(self, request: Request, cache_dir: Path) -> None:
        self._request = request
        self.file = request.log or cache_dir / "falsify" / "attempts.jsonl"
        try:
            self._prepare()
        except OSError as error:
            raise AnalysisError(f"cannot write to {self.file}: {error.strerror}") from error

    def _prepare(self) -> None:
        if not self._request.log:
            self.file.parent.mkdir(parents=True, exist_ok=True)
            if self.file.exists() and self.file.stat().st_size > _MOST_BYTES:
                self.file.replace(self.file.with_suffix(".old"))
        with self.file.open("a+b") as file:
            file.seek(0)
            first = file.readline(1 << 20)
        try:
            is_newer = bool(first) and json.loads(first)["version"] > VERSION
        except (ValueError, TypeError, KeyError):
            raise AnalysisError(f"{self.file} is not a log of attempts") from None
        if is_newer:
            raise AnalysisError(f"{self.file} was written by a newer ProveKit. Name another log.")

    def add(self, result: Result) -> None:
        with self.file.open("a", encoding="utf-8") as file:
            for attempt in result.attempts:
                file.write(json.dumps(self._line(result, attempt)) + "\n")

    def _line(self, result: Result, attempt: Attempt) -> dict[str, object]:
        request = self._request
        return {
            "version": VERSION,
            "provekit": __version__,
            "time": datetime.now(UTC).isoformat(timespec="seconds"),
            "target": str(request.target),
            "oracle": result.oracle,
            "targetHash": result.hashes[0],
            "oracleHashes": result.hashes[1:],
            "tolerance": request.tolerance,
            **attempt_fields(attempt),
            "program": attempt.program,
            "programHash": digest(attempt.program) if attempt.program else "",
            "inputHash": digest(attempt.witness) if attempt.witness else "",
            "input": json.loads(codec.encode(attempt.witness).decode(errors="replace")),
        }


def attempt_fields(attempt: Attempt) -> dict[str, object]:
    return {
        "generator": attempt.generator,
        "attempt": attempt.number,
        "seed": attempt.seed,
        "verdict": attempt.verdict,
        "proven": attempt.proven,
        "inputs": dict(sorted(attempt.counts.items())),
        "call": attempt.call,
        "detail": attempt.detail,
        "seconds": round(attempt.seconds, 3),
    }
