"""Every rule that keeps a real failure from alarming, in the order in which they are tried.

A rule can only lower a severity. Each example is a project that the rule applies to, and is tested.
"""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from functools import partial

from provekit_lsp.triage import excuses, extremes, shared_state
from provekit_lsp.triage.case import Case
from provekit_lsp.triage.lookups import Demand


@dataclass(frozen=True, slots=True)
class TriageRule:
    """`{name}` in the reason is the function's."""

    name: str
    reason: str
    applies: Callable[[Case], bool]
    example: Mapping[str, str]


IN_A_TEST = TriageRule(
    "in-a-test",
    "it is in a test",
    lambda case: case.outline.is_test,
    {"test_a.py": "def test_f(n: int): return 1 / n"},
)
PRIVATE = TriageRule(
    "private-function",
    "the function is private, so its needs go to its callers",
    lambda case: not case.outline.public,
    {"a.py": "def _f(n: int): return 1 / n"},
)

ELSEWHERE = TriageRule(
    "answered-elsewhere",
    "it fails in another file, on what that file gets from outside",
    excuses.is_answered_elsewhere,
    {
        "a.py": "import b\ndef f(): return b.g() + '.'",
        "b.py": "import os\ndef g(): return os.getenv('A').lower()",
    },
)

EXCUSES = (
    ELSEWHERE,
    TriageRule(
        "unresolved-field",
        "its type has this field in a part that could not be resolved",
        excuses.reads_unresolved_field,
        {"a.ts": "import { B } from 'b';\nexport const f = (x: B & { a: 1 }) => x.b.c;"},
    ),
    TriageRule(
        "documented",
        "the function documents this exception",
        excuses.is_documented,
        {"a.py": 'def f(s: str):\n ":raises ZeroDivisionError: if empty"\n return 1 / len(s)'},
    ),
    TriageRule(
        "protocol-refusal",
        "{name} is expected to fail this way",
        excuses.is_protocol_refusal,
        {"a.py": "def pop(xs: list[int]): return xs[-1]"},
    ),
    TriageRule(
        "untested-sign",
        "it demands a sign that the code never tests",
        excuses.demands_sign,
        {"a.py": "import math\ndef f(x: float): return math.sqrt(x)"},
    ),
    TriageRule(
        "overridden-default",
        "the caller overrides a safe default, and the code never tests the value",
        excuses.misuses_an_option,
        {"a.py": "def f(width=3): return 12 // width"},
    ),
    TriageRule(
        "codec",
        "a codec refuses the text",
        lambda case: "UnicodeError" in case.exceptions,
        {"a.py": "def f(s: str): return (s + 'é').encode('ascii')"},
    ),
    TriageRule(
        "private-module",
        "the module is private, so its needs go to its callers",
        excuses.is_in_private_module,
        {"_a.py": "def f(n: int): return 1 / n"},
    ),
    TriageRule(
        "subclass",
        "it fails in a subclass, which is checked in its own file",
        excuses.is_in_subclass,
        {
            "a.py": "import abc, b\nclass A(abc.ABC):\n @abc.abstractmethod\n"
            " def g(s, n): ...\n def f(s, n: int): return s.g(n)",
            "b.py": "import a\nclass B(a.A):\n def g(s, n): return 1 / n",
        },
    ),
    TriageRule(
        "forwarding",
        "it only passes its arguments on to a function that is checked in its own file",
        excuses.only_forwards,
        {"a.py": "import b\ndef f(n: int): return b.g(n)", "b.py": "def g(n): return 1 / n"},
    ),
    TriageRule(
        "callback-result",
        "the caller's function may not return what is expected of it",
        excuses.has_odd_callback,
        {"a.js": "export const f = (make, x = null) => { const y = make(x); return y.a; };"},
    ),
    TriageRule(
        "unset-field",
        "another method must set this field first",
        excuses.reads_unset_field,
        {"a.py": "class A:\n def __init__(s): s.x = None\n def f(s): return s.x.name"},
    ),
    TriageRule(
        "unset-global",
        "other code must set this module's variable up first",
        shared_state.reads_unset_global,
        {"a.py": "db = None\ndef start(x):\n global db\n db = x\ndef f(): return db.query()"},
    ),
    TriageRule(
        "wrappers-argument",
        "its decorator may supply this keyword argument",
        excuses.lacks_a_wrappers_argument,
        {"a.py": "from b import rpc, KEY\n@rpc\ndef f(**named): return named.get(KEY).user"},
    ),
    TriageRule(
        "untested-length",
        "it demands a length that the code never tests",
        partial(excuses.demands, Demand.LENGTH),
        {"a.py": "def f(line: str): return line.split(':')[1]"},
    ),
    TriageRule(
        "untested-key",
        "it demands a key that the code never tests",
        partial(excuses.demands, Demand.FIXED_KEY),
        {"a.py": "def f(config: dict[str, int]): return config['port']"},
    ),
    TriageRule(
        "chosen-key",
        "the caller chooses the key, and the code never tests it",
        partial(excuses.demands, Demand.CHOSEN_KEY),
        {"a.py": "def f(table: dict[str, int], key: str): return table[key]"},
    ),
    TriageRule(
        "callers-format",
        "the caller's format string is refused",
        excuses.has_callers_format,
        {"a.py": "def f(template: str):\n if template == '{}': return template.format()"},
    ),
    TriageRule(
        "library-key",
        "a library refuses the key",
        excuses.is_library_lookup,
        {"a.py": "import unicodedata\ndef f(s: str):\n if s: return unicodedata.lookup(s)"},
    ),
    TriageRule(
        "naive-time",
        "it takes a time without a zone, where the code's own have one",
        excuses.gives_naive_time,
        {"a.py": "from datetime import *\ndef f(at: datetime): return datetime.now(UTC) - at"},
    ),
    TriageRule(
        "untested-field",
        "it demands a field that the code never tests",
        excuses.reads_untested_field,
        {"a.ts": "export const f = (user: { team?: any }) => user.team.name;"},
    ),
    TriageRule(
        "untested-arity",
        "it demands a number of items that the code never tests",
        excuses.demands_arity,
        {"a.py": "def f(pair: list[int]):\n a, b = pair"},
    ),
    TriageRule(
        "asserted-precondition",
        "the assertion states what the function needs of its caller",
        excuses.asserts_precondition,
        {"a.py": "def f(n: int):\n m = 1\n assert n > 0"},
    ),
    TriageRule(
        "state-of-a-row",
        "it needs a row in another state, and which rows get here is up to its callers",
        excuses.needs_another_row,
        {
            "a.py": "from django.db import models\nclass A(models.Model):\n"
            " kind = models.TextField()\n def url(self):\n  assert self.kind == 'web'\n"
            " def f(self): return self.url()"
        },
    ),
    TriageRule(
        "callback-ends-it",
        "the caller's function decides when it ends",
        excuses.ends_by_callback,
        {"a.py": "def f(done):\n while not done(): pass"},
    ),
    TriageRule(
        "endless-on-purpose",
        "the loop is endless on purpose",
        excuses.is_endless_on_purpose,
        {"a.js": "export function f(x) { while (true) { if (x) x = 1; } }"},
    ),
    TriageRule(
        "waiting-loop",
        "the loop waits for other code to end it",
        excuses.waits_for_other_code,
        {"a.py": "class A:\n def __init__(s): s.on = True\n def f(s):\n  while s.on: pass"},
    ),
)

OF_CALLERS = frozenset(
    (
        *("private-module", "unset-field", "untested-length", "untested-key"),
        *("chosen-key", "library-key", "untested-field", "untested-arity"),
    )
)
"""These leave a failure to the caller, which the outside and a web client are not."""

EXTREMES = (
    TriageRule(
        "extreme-size",
        "it takes more than 100 digits, or more items than an array can hold",
        extremes.takes_extreme_size,
        {"a.ts": "export const f = (n: number) => (n > 0 ? (1).toFixed(n) : '');"},
    ),
    TriageRule(
        "extreme-number",
        "it takes a number beyond 2^53 or below 1e-12",
        extremes.takes_extreme_number,
        {"a.py": "def f(n: int): return 1 / (n - 2**60)"},
    ),
    TriageRule(
        "fractional-count",
        "it takes a fractional count or index",
        extremes.takes_fractional_count,
        {"a.ts": "export const f = (n: number) => 1 / (2 * n - 1);"},
    ),
)

ALL = (IN_A_TEST, PRIVATE, *EXCUSES, *EXTREMES)
