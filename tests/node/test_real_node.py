import re
import subprocess

import pytest

from benchmarks.accuracy.corpus import CORPUS
from provekit_lsp.engine.settings.user import load_user_settings
from provekit_lsp.ir.source import Ref
from provekit_lsp.runs.evidence import observations
from tests.node.conftest import PACKAGES
from tests.support.checking import check_folder, shared_analysis

pytestmark = pytest.mark.node

CART = """
    export const twice = (n: number) => 2 * n;
    export function first(xs: string[]) { return xs[0]; }
    export class Cart {
      constructor(private owner: string) {}
      label(item: { name: string }) { return this.owner + item.name; }
    }
"""
USE = """
    import { Cart, first, twice } from "./cart";
    test("all", () => {
      expect([twice(4), first(["a"]), new Cart("b").label({ name: "c" })]).toEqual([8, "a", "bc"]);
      expect(new Cart("d")).toBeInstanceOf(Cart);
    });
"""


@pytest.mark.parametrize(
    "command", [["jest", "--preset", "ts-jest"], ["vitest", "run", "--globals"]], ids=" ".join
)
def test_calls_are_recorded_under_a_test_runner(project, command):
    config = '{"compilerOptions": {"target": "es2022", "esModuleInterop": true}}'
    folder = project(
        {"cart.ts": CART, "cart.test.ts": USE, "package.json": "{}", "tsconfig.json": config}
    )
    done = folder.provekit("observe", "--", str(PACKAGES / ".bin" / command[0]), *command[1:])
    assert done.returncode == 0, done.stderr
    cache = load_user_settings().cache_dir
    for name in ("Cart.label", "first", "twice"):
        assert observations.observed(cache, folder.path, Ref("cart.ts", name)), name


def test_a_schema_says_what_data_can_be(project):
    source = """
        import { z } from "zod";
        const Order = z.object({ ids: z.array(z.string()).min(1), note: z.string().optional() });
        export async function load(url: string) {
          const order = Order.parse(await (await fetch(url)).json());
          return order.ids[0].trim() + order.note!.trim();
        }
    """
    (found,) = check_folder(shared_analysis(True), project({"a.ts": source}).path).findings
    assert found.message.startswith("When (await fetch(url)).json().note is undefined")


@pytest.mark.parametrize("case", sorted((CORPUS / "typescript").iterdir()), ids=lambda it: it.name)
def test_a_reproduced_witness_of_the_corpus_fails_in_node(case):
    checked = check_folder(shared_analysis(True), case / "before")
    reproduced = [each for each in checked.findings if each.replay == "reproduced"]
    assert reproduced
    for finding in reproduced:
        file = (case / "before").joinpath(*finding.mark.unit.path.split("/")[-1:])
        file = file if file.exists() else next((case / "before").rglob(file.name))
        raised = re.match(r"The run raised (\w+)", finding.replay_note)
        gives = re.match(r"The run showed that .*(NaN|Infinity)$", finding.replay_note)
        if raised or gives:
            assert (raised or gives)[1] in _in_node(file, finding.witness_text)


def _in_node(file, witness):
    *steps, last = witness.split("; ")
    # A NaN may end up in the result, or in the object that the call was made on.
    made = re.findall(r"\bconst (\w+) =", witness)
    shown = ", ".join([last, *made])
    source = f"{file.read_text()}\n{'; '.join(steps)}; console.dir([{shown}], {{ depth: 9 }});"
    bundle = subprocess.check_output(
        [PACKAGES / ".bin/esbuild", "--bundle", "--format=esm", "--platform=node", "--loader=ts"],
        input=source,
        cwd=file.parent,
        text=True,
    )
    done = subprocess.run(
        ["node", "--input-type=module"], input=bundle, capture_output=True, text=True, timeout=20
    )
    return done.stdout + "\n".join(re.findall(r"^\w*Error\b.*", done.stderr, re.MULTILINE))
