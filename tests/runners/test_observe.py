"""`provekit observe` records real calls, and later checks start from them."""

import os
import shutil
import sys
import zlib
from pathlib import Path

import pytest

from provekit_lsp.engine.cache.store import Store
from provekit_lsp.errors import AnalysisError
from provekit_lsp.ir.source import Ref
from provekit_lsp.ir.values import Arguments, Collection, Constructed, Witness
from provekit_lsp.languages.language import PYTHON
from provekit_lsp.runs.evidence import observations
from provekit_lsp.runs.evidence.masking import masked
from tests.support.commands import Folder
from tests.support.running import TextSources

SHOP = """
    from dataclasses import dataclass

    @dataclass
    class Item:
        price: int

    class Cart:
        def __init__(self, owner): self.owner = owner
        def add(self, item, *, note=object()): return item.price

    def parse(text):
        return int(text)

    def each(items):
        yield from items
"""
USE = """
    import sys, shop
    shop.Cart("ana").add(shop.Item(3))
    list(shop.each([1, 2]))
    for text in ["x", "9" * 1000, *map(str, range(100))]:
        try: shop.parse(text)
        except ValueError: pass
    sys.exit(3)
"""


def observed(folder, path, name):
    return observations.observed(
        Path(os.environ["PROVEKIT_CACHE_DIR"]), folder.path, Ref(path, name)
    )


def arguments(folder, path, name):
    return [each.arguments.positional for each in observed(folder, path, name)]


def test_python_calls_that_return_are_recorded_within_limits(tmp_path):
    folder = Folder(tmp_path).write({"provekit.toml": "", "shop.py": SHOP, "use.py": USE})
    done = folder.provekit("observe", "--", sys.executable, "-B", "use.py", status=3)
    assert "recorded 10 calls of 4 functions" in done.stderr
    assert arguments(folder, "shop.py", "parse") == [(str(n),) for n in range(7)]
    assert arguments(folder, "shop.py", "each") == [(Collection("list", (1, 2)),)]
    (add,) = observed(folder, "shop.py", "Cart.add")
    assert add.receiver == Constructed(Ref("shop.py", "Cart"), Arguments(("ana",)))
    assert add.arguments == Arguments((Constructed(Ref("shop.py", "Item"), Arguments((3,))),))
    assert {file.name for file in tmp_path.iterdir()} == {"provekit.toml", "shop.py", "use.py"}
    folder.provekit("observe", "--clear")
    assert not observed(folder, "shop.py", "parse")


@pytest.mark.skipif(not shutil.which("node"), reason="needs Node")
def test_node_calls_are_recorded_in_both_kinds_of_module(tmp_path):
    files = {
        "provekit.toml": "",
        "old.cjs": '"use strict";\nfunction strict(a) { return !this; }\nexports.strict = strict;',
        "new.mjs": "export const twice = (n) => 2 * n;\nexport function tag(a) { return a.b; }",
        "use.mjs": """
            import { twice, tag } from "./new.mjs";
            import old from "./old.cjs";
            const { strict } = old;
            try { tag(null); } catch {}
            provekitObserve(new URL("./new.mjs", import.meta.url).href, "tag", ["by hand"]);
            console.log(twice(4), strict([1]));
        """,
    }
    folder = Folder(tmp_path).write(files)
    assert folder.provekit("observe", "--", "node", "use.mjs").stdout == "8 true\n"
    assert arguments(folder, "new.mjs", "twice") == [(4,)]
    assert arguments(folder, "new.mjs", "tag") == [("by hand",)]
    assert arguments(folder, "old.cjs", "strict") == [(Collection("list", (1,)),)]


def test_a_later_check_finds_what_only_a_real_argument_leads_to(tmp_path):
    source = f"""
        import zlib

        def rate(key: str, count: int) -> float:
            if zlib.crc32(key.encode()) == {zlib.crc32(b"open sesame")}:
                return 1 / count
            return 0.0
    """
    folder = Folder(tmp_path).write({"provekit.toml": "", "rates.py": source})
    folder.provekit("check")
    folder.provekit(
        "observe", "--", sys.executable, "-Bc", "import rates; rates.rate('open sesame', 4)"
    )
    folder.write({"keys.py": "KEY = 'open sesame'"})
    assert "open sesame" in folder.provekit("check", status=1).stdout


def test_a_recorded_secret_reaches_no_output_and_clearing_leaves_no_trace(tmp_path):
    source = """
        import re

        def quota(token: str, pin: int, days: int) -> float:
            if token.startswith("sk-live-") and len(set(token)) > 5 and pin > 5000:
                if re.fullmatch(r"(?=.*[A-Z])(?=.*\\d)[\\w-]{28}", token):
                    return 1 / days
            return 0.0
    """
    folder = Folder(tmp_path).write({"provekit.toml": "", "keys.py": source})
    call = "import keys; keys.quota('sk-live-Zq81hXw27LmPo93kTbVe', 7391, 4)"
    folder.provekit("observe", "--", sys.executable, "-Bc", call)
    shown = folder.provekit("check", "--all", "--exit-zero", "--format", "json").stdout
    assert not any(part in shown for part in ("Zq81", "TbVe", "7391"))
    cache = Path(os.environ["PROVEKIT_CACHE_DIR"])
    store, noise = Store(cache, 10, enabled=True, warn=pytest.fail), os.urandom(64)
    store.put("an earlier result", noise)
    store.close()

    def traces():
        stored = b"".join(file.read_bytes() for file in cache.rglob("*") if file.is_file())
        return [each in stored for each in (b"Zq81hXw27", noise)]

    assert traces() == [True, True]
    folder.provekit("observe", "--clear")
    assert traces() == [False, False]


def test_masking_keeps_shapes_and_what_the_source_has():
    sources = TextSources({"a.py": "def f(*given):\n    return given[0] == 'sk-', 'public text'"})
    ref = Ref("a.py", "f")
    given = ("sk-Zq8!x", "public text", "2024-03-15", b"k3y", 7391, 42, -52.5163)
    unit = PYTHON.front_end().open(sources).unit(ref)
    assert masked(Witness(ref, Arguments(given)), unit, sources).arguments.positional == (
        *("sk-Aa1aa", "public text", "1111-11-11", b"a1a", 1111, 42, -11.1111),
    )


def test_bad_commands(tmp_path):
    assert "name a command" in Folder(tmp_path).refuses("observe")
    assert "cannot run ./missing" in Folder(tmp_path).refuses("observe", "--", "./missing")


def test_newer_records_are_neither_used_nor_overwritten(tmp_path):
    ref = Ref("a.py", "f")
    observations.remember(tmp_path, tmp_path, "a.py", [Witness(ref)])
    assert observations.observed(tmp_path, tmp_path, ref) == (Witness(ref),)
    (file,) = observations.folder(tmp_path, tmp_path).iterdir()
    file.write_bytes(b"2\n{}")
    assert observations.observed(tmp_path, tmp_path, ref) == ()
    with pytest.raises(AnalysisError, match="newer ProveKit"):
        observations.remember(tmp_path, tmp_path, "a.py", [Witness(ref)])
