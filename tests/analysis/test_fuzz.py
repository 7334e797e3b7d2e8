"""A short, seeded run of what `make fuzz` does at length."""

from contextlib import suppress
from pathlib import Path
from random import Random

import pytest

from benchmarks.fuzz.__main__ import failures
from benchmarks.fuzz.mutation import mutate
from provekit_lsp.verifier.solver.smtlib import UnreadableReply, read_values
from tests.support.checking import shared_analysis

CORPUS = Path(__file__).parents[2] / "benchmarks" / "corpus"
REPLY = '((a (- 3)) (b (/ 1.0 4.0)) (c "x""\\u{1f600}") (d true) (e (key.int 7)) (f 1.5?))'


@pytest.mark.parametrize("language", ["python", "typescript"])
def test_damaged_source_neither_crashes_nor_hangs(language, tmp_path):
    analysis = shared_analysis(False)
    originals = sorted((CORPUS / language).glob("*/after/*.*"))[::6]
    files = [tmp_path / f"sample{n}{it.suffix}" for n, it in enumerate(originals)]
    for file, original in zip(files, originals, strict=True):
        file.write_bytes(original.read_bytes())
    assert len(files) >= 4
    assert list(failures(analysis, files, 10, prove=False)) == []


def test_a_damaged_reply_of_the_solver_is_read_whole_or_refused():
    lengths = []
    for seed in range(2000):
        with suppress(UnreadableReply):
            lengths.append(len(read_values(mutate(REPLY, Random(seed)), 6)))
    assert set(lengths) == {6}
    assert len(lengths) < 2000
