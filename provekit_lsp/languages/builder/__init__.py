"""The shared IR builder: it runs lowered code on symbolic values, and yields a `Procedure`.

Branches are merged as they end, so paths are never enumerated. Everything here over-approximates:
a state stands for at least the runs that can really reach it. The one exception is unrolling,
which drops long runs and is therefore used only to find witnesses.
"""
