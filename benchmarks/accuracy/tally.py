"""Scores cases side by side, and prints each one's shortfalls and the totals."""

import os
from collections import Counter
from collections.abc import Callable, Mapping
from concurrent.futures import ThreadPoolExecutor
from typing import TypeVar

from benchmarks.accuracy.command import BenchmarkError

Case = TypeVar("Case")

FAULTS = ("false alarm", "false proof", "not analysed")


def tally(cases: Mapping[str, Case], score: Callable[[Case], dict[str, bool]]) -> Counter[str]:
    if not cases:
        raise BenchmarkError("no case matches")
    counts: Counter[str] = Counter()
    asked: Counter[str] = Counter()
    with ThreadPoolExecutor(min(os.cpu_count() or 1, 4)) as pool:
        pending = {name: pool.submit(score, case) for name, case in cases.items()}
        for name, future in pending.items():
            try:
                facts = future.result() | {"not analysed": False}
                remarks = [
                    _remark(fact) for fact, holds in facts.items() if holds == (fact in FAULTS)
                ]
            except BenchmarkError as error:
                facts, remarks = {"not analysed": True}, [f"NOT ANALYSED: {error}"]
            asked.update(facts.keys())
            counts.update(fact for fact, holds in facts.items() if holds)
            if remarks:
                print(f"{name}: {', '.join(remarks)}", flush=True)
    ordered = sorted(asked, key=lambda fact: fact in FAULTS)
    print(", ".join(f"{fact} {counts[fact]}/{asked[fact]}" for fact in ordered))
    return counts


def _remark(fact: str) -> str:
    return fact.upper() if fact in FAULTS else f"{fact}: no"
