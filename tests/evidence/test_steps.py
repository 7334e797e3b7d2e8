"""A search calls on the way only those methods that can make a difference to its own."""

import pytest

from provekit_lsp.ir.source import Ref
from provekit_lsp.languages.language import PYTHON
from provekit_lsp.runs.search.bearing import Bearing
from provekit_lsp.runs.search.changers import changing_methods
from tests.support.running import TextSources

SOURCE = """
import heapq

class Desk:
    def rename(self, name): self.name = name
    def unlock(self): self.is_open = True
    def push(self, job):
        if self.is_open: heapq.heappush(self.jobs, job)
    def drop(self):
        jobs = self.jobs
        jobs.clear()
    def tag(self, tag): self._note(tag)
    def _note(self, tag): self.tags.append(tag)

    def title(self): return self.name.title()
    def first(self): return self.jobs[0]
    def last_tag(self): return self._tags()[-1]
    def _tags(self): return self.tags
    def size(self): return len(self)
    def like(self, other): return other.name
    def one(self): return 1
"""
ALL = "rename unlock push drop tag"


@pytest.mark.parametrize(
    ("method", "steps"),
    [
        ("title", "rename"),
        ("first", "unlock push drop"),
        ("last_tag", "tag"),
        ("size", ALL),
        ("like", ALL),
        ("one", ""),
    ],
)
def test_steps_bear_on_what_the_method_reads(method, steps):
    project, cls = PYTHON.front_end().open(TextSources({"a.py": SOURCE})), Ref("a.py", "Desk")
    found = Bearing(project).steps(
        cls, Ref("a.py", f"Desk.{method}"), changing_methods(project, cls)
    )
    assert {name for name, _ in found} == set(steps.split())
