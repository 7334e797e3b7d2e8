"""TypeScript does the same after our erasure as after esbuild's."""

import shutil
import subprocess
from pathlib import Path

import pytest

from provekit_lsp.ir.runs import Cause
from tests.support.running import Running, javascript, typescript

ESBUILD = shutil.which("esbuild") or shutil.which(
    "esbuild", path=Path(__file__).parents[2] / "editors/vscode/node_modules/.bin"
)

PROGRAMS = {
    "annotations": (
        """
        interface Box<T> { value: T }
        type Pair = [number, string?];
        declare const elsewhere: number;
        function first<T>(this: void, items: readonly T[], spare?: T): T;
        function first(items: any, spare: any = 9) { return items[0] ?? spare; }
        function isSet(x: unknown): x is number { return x !== undefined; }
        const twice = async <T,>(x: T):
          Promise<T> => x;
        function main() {
          let late!: number;
          late = <number>first<number>([]);
          const box = { value: late } satisfies Box<number> as Box<number>;
          const only = first<string>;
          try { throw 1; } catch (error: unknown) { late += error as number; }
          return [box!.value!, isSet(late), late, only(["a"]), typeof twice];
        }
        """,
        '[9, true, 10, "a", "function"]',
    ),
    "enums": (
        """
        enum Bits { None, Read = 1 << 1, Write, Both = Read | Bits.Write, "odd name" }
        enum Bits { Late = 9 }
        const enum Word { Yes = "yes", default = "no" }
        function main() { return [Bits.Both, Bits[4], Bits.Late, Word.Yes, Word.default]; }
        """,
        '[3, "odd name", 9, "yes", "no"]',
    ),
    "classes": (
        """
        abstract class Shape<T = number> implements Object {
          [key: string]: unknown;
          protected abstract area(): number;
          declare kind: string;
          static readonly made?: number = 2;
          constructor(public readonly name: string) {}
        }
        class Square extends Shape<number> {
          private doubled = this.side * 2
          constructor(private side = 3) { super("square"); }
          override area(): number { return this.side * this.doubled; }
        }
        function main() { return [new Square().area(), new Square().name, Shape.made]; }
        """,
        '[18, "square", 2]',
    ),
    "namespaces": (
        """
        namespace Units.Length { export const cm = 100; }
        namespace Units {
          export let used = 0;
          export type Unit = string;
          export function use() { return ++used; }
        }
        import Length = Units.Length;
        function main() { return [Units.use(), Units.used, Length.cm]; }
        """,
        "[1, 1, 100]",
    ),
    "probes keep the meaning": (
        """
        function main() {
          const seen: unknown[] = [], none: any = null, held = { n: 1, get() { return this.n; } };
          outer: for (let i = 0, j = 0; i < 3; i++, j++) {
            do { if (i === 1) continue outer; seen.push(i ** 2 % 3) } while (false)
          }
          for (const key in held) seen.push(key)
          switch (seen.length) { case 4: seen.push("four"); default: seen.push("on") }
          held.n ||= 5; held.n /= 2;
          seen.push(none?.a.b().c, none?.(), held?.get().toFixed(1), (0, 1) && "" || -held.n);
          seen.push(typeof missing, delete held.n, "n" in held, String.raw`a${1 + 1}`, new Set);
          return seen;
        }
        """,
        '[0, 1, "n", "get", "four", "on", undefined, undefined, "0.5", -0.5, '
        '"undefined", true, false, "a2", new Set([])]',
    ),
}


@pytest.mark.parametrize("name", PROGRAMS)
def test_erased_code_gives_the_right_result(name):
    source, expected = PROGRAMS[name]
    assert typescript(source).result("main") == expected


@pytest.mark.skipif(not ESBUILD, reason="esbuild comes with the VS Code extension's packages")
@pytest.mark.parametrize("name", PROGRAMS)
def test_esbuild_agrees(name):
    source, expected = PROGRAMS[name]
    legacy_fields = '--tsconfig-raw={"compilerOptions":{"useDefineForClassFields":false}}'
    command = [ESBUILD, "--loader=ts", legacy_fields]
    compiled = subprocess.run(command, input=source, capture_output=True, text=True, check=True)
    assert javascript(compiled.stdout).result("main") == expected


def test_the_expressions_in_jsx_are_run():
    code = Running({"view.tsx": "const Name = (user: any) => <p {...user}>{user.a.b}</p>;"})
    assert code.failure("Name", {}) == ("null-dereference", "user.a.b")


def test_decorated_classes_are_declined():
    code = typescript("class Job { @logged run() {} }\nfunction main() { return new Job(); }")
    assert code.outcome("main").cause is Cause.DECLINED
