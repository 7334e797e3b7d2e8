"""Counts calls, tokens and cost, and refuses a call once a limit is reached."""

from __future__ import annotations

import threading
import time
from collections import deque
from collections.abc import Callable
from dataclasses import dataclass

from provekit_lsp.llm.faults import BudgetSpent
from provekit_lsp.llm.settings import Limits

_WINDOW_SECONDS = 3600


@dataclass(frozen=True, slots=True)
class Usage:
    """`cost` is in US dollars. It leaves out the `unpriced` replies, of models without a price."""

    calls: int = 0
    cached: int = 0
    tokens: int = 0
    cost: float = 0.0
    unpriced: int = 0

    def __add__(self, other: Usage) -> Usage:
        return Usage(
            self.calls + other.calls,
            self.cached + other.cached,
            self.tokens + other.tokens,
            self.cost + other.cost,
            self.unpriced + other.unpriced,
        )

    def __str__(self) -> str:
        calls = "1 call" if self.calls == 1 else f"{self.calls} calls"
        cost = f"${self.cost:.4f}"
        if self.unpriced:
            cost = f"at least {cost}" if self.cost else "cost unknown"
        return f"{calls}, {self.cached} from the cache, {self.tokens:,} tokens, {cost}"


class Budget:
    """Limits hold over a sliding hour, so that they suit a server as well as one command."""

    def __init__(self, limits: Limits, clock: Callable[[], float] = time.monotonic) -> None:
        self.total = Usage()
        self._limits = limits
        self._clock = clock
        self._recent: deque[tuple[float, Usage]] = deque()
        self._lock = threading.RLock()

    def take_call(self) -> None:
        """Count a request before it is sent, or raise `BudgetSpent`."""
        with self._lock:
            spent = self._last_hour()
            for name, used, limit in (
                ("max-calls", spent.calls, self._limits.max_calls),
                ("max-tokens", spent.tokens, self._limits.max_tokens),
                ("max-cost", spent.cost, self._limits.max_cost),
            ):
                if used >= limit:
                    raise BudgetSpent(
                        f"The model's budget for this hour is spent (model.{name} is {limit})."
                    )
            self.record(Usage(calls=1))

    def record(self, usage: Usage) -> None:
        with self._lock:
            self.total += usage
            self._recent.append((self._clock(), usage))

    def _last_hour(self) -> Usage:
        while self._recent and self._recent[0][0] <= self._clock() - _WINDOW_SECONDS:
            self._recent.popleft()
        return sum((usage for _, usage in self._recent), Usage())
