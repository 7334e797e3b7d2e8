"""What a process remembers does not grow with the number of edits."""

import gc
import tracemalloc

import pytest

from provekit_lsp.engine.cache.store import Store
from provekit_lsp.languages.frontend.memo import VERSIONS_KEPT, Recent
from provekit_lsp.languages.language import language_of
from tests.support.running import TextSources

SOURCES = {
    "a.py": "class A:\n    def f(self, x):\n        self.n = g(x) + EDIT\n"
    "def g(x):\n    return x + EDIT\n",
    "a.ts": "export class A { n = 0; f(x: number) { this.n = g(x) + EDIT } }\n"
    "function g(x: number) { return x + EDIT }\n",
}


def test_only_the_last_versions_of_one_thing_are_kept():
    recent = Recent(100)
    recent.put("other", "kept")
    for version in range(200):
        recent.put(version, "value", version_of="f")
    assert [key for key in range(200) if recent.get(key)] == list(range(200 - VERSIONS_KEPT, 200))
    assert recent.get("other") == "kept"


def test_the_capacity_holds_whatever_the_versions():
    recent = Recent(3)
    for key in range(10):
        recent.put(key, "value", version_of=key % 2)
    recent.discard(8)
    assert [key for key in range(10) if recent.get(key)] == [7, 9]


@pytest.mark.parametrize("path", SOURCES)
def test_a_front_end_keeps_no_objects_for_old_versions(path):
    front_end = language_of(path).front_end()

    def objects_after(edits):
        for edit in edits:
            project = front_end.open(TextSources({path: SOURCES[path].replace("EDIT", str(edit))}))
            for each in project.outline(path).units:
                if owner := project.unit(each.ref).owner:
                    project.class_(owner)
        gc.collect()
        return len(gc.get_objects())

    early = objects_after(range(20))
    assert objects_after(range(20, 220)) - early < 200


def test_what_is_on_disk_is_not_also_kept_in_memory(tmp_path):
    store = Store(tmp_path, 8, enabled=True, warn=pytest.fail)
    store.info()
    tracemalloc.start()
    store.put("key", bytes(2**20))
    store.flush()
    held, _ = tracemalloc.get_traced_memory()
    tracemalloc.stop()
    assert held < 2**19
    assert store.get("key") == bytes(2**20)
    store.close()
