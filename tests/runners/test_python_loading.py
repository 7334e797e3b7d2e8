"""What the Python runner loads, reaches and builds."""

from provekit_lsp.ir import values
from provekit_lsp.ir.proofs import Rule
from provekit_lsp.ir.runs import Cause, Options, Returned, Script, Stopped
from provekit_lsp.ir.source import Ref
from tests.support.running import Running, python


def test_a_scripts_top_level_code_does_not_run():
    code = python("""
        import sys
        RATE = 2
        answer = input("How many? ")
        def double(n):
            return n * RATE
        print(double(int(answer)))
        sys.exit(3)
        if __name__ == "__main__":
            RATE = 0
    """)
    assert code.result("double", 4) == "8"
    assert code.outcome("<module>").cause is Cause.DECLINED


def test_a_name_gets_every_statement_that_shapes_it_in_order():
    code = python("""
        TABLE = {}
        EARLY = dict(TABLE)
        for key in "ab":
            TABLE[key] = 1
        def register(function):
            TABLE[function.__name__] = 2
            return function
        @register
        def c(): pass
        LATE = dict(TABLE)
        def tables():
            return LATE, EARLY
    """)
    assert code.result("tables") == "({'a': 1, 'b': 1, 'c': 2}, {})"


def test_a_missing_package_costs_only_the_code_that_touches_it():
    code = python("""
        import not_installed_here as missing
        try:
            from not_installed_here import speedup
        except ImportError:
            speedup = None
        def plain(x: missing.Thing):
            return speedup
        def touches():
            try:
                return missing.go()
            except BaseException:
                return 0
    """)
    assert code.result("plain", 1) == "None"
    detail = "it needs `not_installed_here`, which is not installed"
    assert code.outcome("touches") == Stopped(Cause.DECLINED, detail)


def test_imports_within_the_project():
    code = Running(
        {
            "src/shop/cart.py": """
                import importlib
                import shop.tax
                from . import price
                from .units import *
                def total():
                    again = importlib.import_module(".tax", __package__)
                    return price(), shop.tax.RATE, CENT, again.RATE
            """,
            "src/shop/__init__.py": "from .price import price\nfrom .cart import total",
            "src/shop/price.py": "from shop.tax import RATE\ndef price(): return RATE + 1",
            "src/shop/tax.py": "RATE = 20",
            "src/shop/units.py": "CENT = 100",
            "src/shop/unused.py": "",
        }
    )
    assert code.result("total") == "(21, 20, 100, 20)"
    assert "src/shop/tax.py" in code.runner.files()
    assert "src/shop/unused.py" not in code.runner.files()


def test_an_edit_to_an_imported_file_is_seen():
    main = "from rates import RATE\ndef rate(): return RATE"
    for rate in ("1", "2", "1"):
        code = Running({"main.py": main, "rates.py": f"RATE = {rate}"})
        assert [code.result("rate"), code.result("rate")] == [rate, rate]


def test_a_function_is_found_by_its_place():
    code = python("def f(): return 1\ndef f(): return 2\nif False:\n    def g(): pass")
    assert (code.result("f"), code.result("f#2")) == ("1", "2")
    assert code.outcome("g").cause is Cause.NOT_LOADED


def test_every_kind_of_callable_is_reached():
    code = python("""
        import asyncio
        class Box:
            def __init__(self, n): self.n = n
            def __secret(self): return self.n
            @staticmethod
            def one(): return 1
            @classmethod
            def make(cls): return cls(2)
            @property
            def size(self): return self.n
            @size.setter
            def size(self, n): self.n = n
        async def later():
            await asyncio.sleep(3600)
            return await asyncio.gather(asyncio.sleep(1, "a"))
        async def stream():
            yield 1
        def forever():
            while True:
                yield 0
        def adder(n):
            return lambda m: n + m
    """)
    box = code.new("Box", 7)
    assert code.result("Box.__secret", receiver=box) == code.result("Box.size", receiver=box) == "7"
    assert (code.result("Box.one"), code.result("Box.make")) == ("1", "Box(n=2)")
    assert code.outcome("Box.size#2", 3, receiver=box).arguments.text == "[Box(n=3), 3]"
    assert (code.result("later"), code.result("stream")) == ("['a']", "[1]")
    assert code.result("forever").count("0") == 200
    assert code.result("adder", 1, then=[(2,), (3,)]) == "[3, 4]"


def test_arguments_of_every_kind_are_built():
    code = python("""
        from dataclasses import dataclass
        from enum import Enum
        from typing import ClassVar
        class Colour(Enum):
            RED = 1
        @dataclass
        class Point:
            count: ClassVar[int]
            x: int
        def show(*items): return items
        def same(a, b, call): return a is b, call(5)
    """)
    items = (
        code.new("Point", 1),
        values.EnumMember(Ref("main.py", "Colour"), "RED"),
        values.Collection("set", (2, 1)),
        values.Source("datetime.date(2020, 1, 2)"),
        *(b"a", 2**60, 1.0, float("inf")),
    )
    shown = "Point(x=1), Colour.RED, {1, 2}, datetime.date(2020, 1, 2), b'a', 1152921504606846976"
    assert code.result("show", *items) == f"({shown}, 1.0, inf)"
    shared = values.Shared("a", values.Collection("list", ()))
    assert code.result("same", shared, shared, values.Callback(echoes=0)) == "(True, 5)"
    assert "missing 3 required" in code.outcome("same").reason


def test_clocks_and_random_numbers_are_pinned():
    code = python("""
        import datetime, os, random, time, uuid
        def draw():
            return time.time(), datetime.datetime.now(), random.random(), uuid.uuid4(), hash("a")
        def keys():
            return sorted(os.environ)
        def token():
            return os.environ["API_KEY"]
    """)
    first = code.run("draw")
    assert first.unsteady and not code.run("keys").unsteady
    assert first == code.run("draw") != code.run("draw", seed=1)
    assert "PATH" not in code.result("keys")
    assert code.outcome("token").cause is Cause.DECLINED


def test_fresh_runs_do_not_share_module_state():
    code = python("seen = []\ndef count():\n    seen.append(1)\n    return len(seen)")
    twice = [code.witness("count")] * 2
    for options, expected in ((Options(), ["1", "2"]), (Options(fresh=True), ["1", "1"])):
        assert [run.outcome.result.text for run in code.runner.run(twice, options)] == expected


def test_a_script_runs_in_a_modules_scope():
    code = python("def double(n): return n * 2")
    target = Ref("main.py", "double")
    good = code.runner.script(Script("main.py", "assert double(double(1)) == 4", target))
    assert isinstance(good.outcome, Returned) and good.calls == 2
    bad = code.runner.script(Script("main.py", "assert double(1) == 3", target)).outcome
    assert (bad.rule, bad.place.path) == (Rule.ASSERTION, "")
    made = code.runner.script(Script("", "def generate(): return [1, 'a']", result="generate()"))
    assert made.data == '[1, "a"]'


def test_only_a_script_finds_the_files_beside_it_in_a_package():
    def outcome(ending):
        main = "from stack import SIZE\ndef size(): return SIZE\n" + ending
        files = {"pkg/main.py": main, "pkg/__init__.py": "", "pkg/stack.py": "SIZE = 3"}
        return Running(files).outcome("size")

    assert outcome("if __name__ == '__main__':\n size()").result.text == "3"
    assert outcome("").cause is Cause.DECLINED


def test_a_lazy_proxy_that_refuses_a_look_costs_no_failure():
    code = python("""
        class Lazy:
            @property
            def __class__(self):
                raise RuntimeError("not configured")
        SETTINGS = Lazy()
        def share(n):
            return [SETTINGS][n]
    """)
    assert code.outcome("share", 1).rule is Rule.INDEX_OUT_OF_RANGE
