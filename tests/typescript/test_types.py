import pytest

from provekit_lsp.ir import types
from provekit_lsp.ir.source import Ref
from provekit_lsp.ir.types import Basic
from tests.typescript.projects import project, unit

DECLARATIONS = """
import type { Shared } from "./shared";
import type { Foreign } from "a-package";
interface Base<V = string> { id: V; note?: string }
interface Item extends Base<number> { tags: readonly string[] }
interface Wide extends Foreign { a: 1 }
interface Link { next: Link | null }
type Json = number | null | Json[];
type Box<V> = { value: V };
type Keyed<K extends string> = Record<K, 1>;
enum Colour { Red, Green = 5 }
enum Flags { A = 1, B = 1 << 1, C = 1 << 2 }
const UNITS = { kb: 1, mb: 2 } as const;
const SIZES = ["s", "m"] as const;
class Cart {}
namespace Shapes { export type Side = 3 | 4 }
"""


def shown(of):
    match of:
        case types.Union(options):
            return "|".join(map(shown, options))
        case types.Exactly(value):
            return repr(value)
        case types.Sequence(item, kind):
            return f"{kind}<{shown(item)}>"
        case types.Tuple(items):
            return f"[{' '.join(map(shown, items))}]"
        case types.Map(key, value, kind):
            return f"{kind}<{shown(key)} {shown(value)}>"
        case types.Set(item):
            return f"set<{shown(item)}>"
        case types.Record(members):
            return (
                "{" + " ".join(f"{m.name}{'?' * m.optional}:{shown(m.type)}" for m in members) + "}"
            )
        case types.Callable(parameters, result):
            return f"({' '.join(map(shown, parameters))})=>{shown(result)}"
        case types.Instance(cls):
            return f"new {cls.name}"
        case types.Opaque(name):
            return f"opaque {name}"
    return of.value


def table(text):
    return [tuple(map(str.strip, line.split(" is "))) for line in text.strip().splitlines()]


@pytest.mark.parametrize(
    ("written", "expected"),
    table("""
    | -1 | "a" | true | null                is -1|'a'|True|none
    Item                                    is {id:float note?:str|undefined tags:list<str>}
    Base                                    is {id:str note?:str|undefined}
    Box<Box<boolean>>                       is {value:{value:bool}}
    Link                                    is {next:opaque Link|none}
    Json                                    is float|none|list<any>
    Shared                                  is {n:float}
    Foreign | Undeclared                    is any
    T | N                                   is generic|float
    Box<1> & { more: 2 }                    is {value:1 more:2}
    ({ k: 1 } | { k: 2 }) & { k: 2 }        is {k:2}
    string & { brand: 1 }                   is str
    [a: number, b?: string]                 is [float]|[float str|undefined]
    Map<string, Set<Date>>                  is dict<str set<opaque Date>>
    Record<string, 1> | Record<"a", 1>      is object<str 1>|{a:1}
    { [key: number]: string }               is object<float str>
    { [C in "a" | "b"]?: C }                is {a?:'a'|undefined b?:'b'|undefined}
    Partial<Pick<Item, "id">>               is {id?:float|undefined}
    Required<Omit<Readonly<Base>, "id">>    is {note:str}
    NonNullable<Item["note"]>               is str
    keyof typeof UNITS                      is 'kb'|'mb'
    (typeof SIZES)[number]                  is 's'|'m'
    Colour | Colour.Red                     is 0|5
    Flags                                   is int
    Shapes.Side                             is 3|4
    Cart                                    is new Cart
    (a: string, b?: 1) => void              is (str 1|undefined)=>any
    T extends string ? 1 : 2                is any
    keyof Wide                              is str|float
    keyof O                                 is str|float
    Record<K, 1> | Keyed<K>                 is object<str 1>
    never                                   is any
    """),
)
def test_annotations(written, expected):
    generics = '<T, N extends number, O extends Item, K extends "a" | "b">'
    files = {
        "a.ts": f"{DECLARATIONS}function f{generics}(x: {written}) {{}}",
        "shared/index.ts": 'export * from "./more"',
        "shared/more.ts": "export interface Shared { n: number }",
    }
    (parameter,) = project(files).unit(Ref("a.ts", "f")).function.parameters
    assert (shown(parameter.type), parameter.guessed) == (expected, False)


def test_optional_parameters_and_results():
    function = unit("async function f(a?: 1, b: 2 = 2, ...c: 3[]): Promise<string> {}").function
    assert [shown(each.type) for each in function.parameters] == ["1|undefined", "2", "list<3>"]
    assert function.result is Basic.STR


def test_only_the_implementation_of_an_overloaded_function_is_a_unit():
    opened = project("export function f(a: 1): 1;\nexport function f(a: 1 | 2) { return a }")
    assert [each.ref.name for each in opened.outline("a.ts").units[1:]] == ["f"]
    assert shown(opened.unit(Ref("a.ts", "f")).function.parameters[0].type) == "1|2"


def test_a_variables_annotation_types_its_function():
    source = "type F = (n: number) => void; const f: F = (n) => {}"
    assert unit(source).function.parameters[0].type is Basic.FLOAT


def test_types_that_refer_to_each_other_stay_small():
    members = "; ".join(f"m{n}: T{n} | null" for n in range(40))
    source = "".join(f"interface T{n} {{ {members} }}\n" for n in range(40))
    (parameter,) = unit(source + "function f(x: T0) {}").function.parameters
    assert len(parameter.type.members) == 40
    assert len(repr(parameter.type)) < 50_000


@pytest.mark.parametrize(
    ("function", "expected"),
    table("""
    function f(x) { return 1 / x }                                  is float
    function f(x) { return x.trim() }                               is str
    function f(x) { return x.length }                               is list<any>|str
    function f(x) { return x.map((n) => n * 2) }                    is list<float>
    function f(x) { for (const row of x) row.name.trim() }          is list<{name:str}>
    function f({ a, b = 1 }) { return a * 2 }   is {a:float b?:any|float|undefined}
    function f(x) { return x(1) }                                   is ()=>any
    function f(x = 5) {}                                            is float
    function f(x = null) { return x.trim() }                        is str|none
    function f(x) { if (x == null) return; return x - 1 }           is float|none|undefined
    function f(x) { return x || 10 }                                is any|float|undefined
    function f(x) { if (typeof x === "string") return; x.push(1) }  is list<any>|str|any
    function f(x) { x = String(x); return x.trim() }                is any
    function f(x) { return x.trim() * x }                           is any
    /** @param {Array.<?Number>} x */ function f(x) {}              is list<float|none>
    /** @param {Array.<Number>} x */ function f(x) {}               is list<float>
    /** @param {?string} [x] */ function f(x) {}                    is str|none|undefined
    /** @param {Object} x @param {number} x.n */ function f(x) {}   is {n:float}
    """),
)
def test_guesses(function, expected):
    (parameter,) = unit(function, path="a.js").function.parameters
    assert (shown(parameter.type), parameter.guessed) == (expected, expected != "any")


def test_a_short_text_cannot_name_a_vast_type():
    source = "".join(f"type A{n + 1} = Thrice<A{n}>;" for n in range(22))
    source += "type A0 = 1; type Thrice<T> = [T, T, T]; function f(x: A22) {}"
    assert unit(source).function.parameters[0].type is Basic.ANY
