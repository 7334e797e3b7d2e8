"""The arithmetic and the honesty of the evaluation's figures."""

from benchmarks.falsify import page, tally
from benchmarks.falsify.measure import Case, Subject, Trial


def case(name, **killed_at):
    trials = {
        generator: Trial(
            killed_at.get(generator, 0), {"survived": 3, "invalid": 1}, 1.0, 9, 5, False
        )
        for generator in ("solver", "search", "model", "random 3", "random 50")
    }
    return Case(name, [Subject("pairs", "before", trials)], [], 1, 2, 1)


CASES = [case("a", solver=1, model=1), case("b", search=3), case("c")]


def test_kills_count_within_their_attempts():
    rows = tally.figures(CASES, 0, "real/model")["groups"]["pairs"]
    rates = {
        name: [rows[name][k]["value"] * 3 for k in ("kill@1", "kill@3")]
        for name in rows
        if "random" not in name
    }
    assert rates == {"solver": [1, 1], "search": [0, 1], tally.TOGETHER: [1, 2], "model": [1, 1]}
    assert (rows["search"]["invalid"], rows["search"]["seconds a kill"]) == (0.25, 3.0)


def test_a_scripted_model_is_labelled_and_left_out():
    figures = tally.figures(CASES, 0, "openai/scripted") | {"machine": "a test"}
    assert figures["groups"]["pairs"]["model"] is None
    assert "| model | N/A | N/A |" in page.as_markdown(figures)
    html = page.render(figures)
    assert "scripted: left out" in html and "<svg" in html and "http" not in html


def test_intervals_resample_whole_cases_from_a_seed():
    clustered, spread = [(10, 10), (0, 10)] * 2, [(5, 10)] * 4
    assert tally.rate(spread, 0) == {"value": 0.5, "low": 0.5, "high": 0.5}
    wide = tally.rate(clustered, 0)
    assert wide == tally.rate(clustered, 0) and wide["low"] <= 0.25 and wide["high"] >= 0.75
    assert tally.rate([], 0) is None
