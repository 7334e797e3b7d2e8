"""Witnesses as the guest reads them, and runs as it writes them."""

import math
from typing import Any

from provekit_lsp.ir import values
from provekit_lsp.ir.code import Role, Undefined
from provekit_lsp.ir.proofs import Rule
from provekit_lsp.ir.replayable import Entry, Replayable
from provekit_lsp.ir.runs import (
    Cause,
    Failed,
    Options,
    Outcome,
    Place,
    Question,
    Rejected,
    Returned,
    Run,
    Snapshot,
    Stopped,
)
from provekit_lsp.ir.source import Ref, Span

Json = Any


class Encoder:
    """`paths` gathers the files that the encoded witnesses name."""

    def __init__(self, program: Replayable) -> None:
        self.paths: set[str] = set()
        self._program = program
        self._entries: dict[Ref, Entry | None] = {}
        self._invariants: dict[Ref, Json] = {}

    def entry(self, ref: Ref) -> Entry | None:
        if ref not in self._entries:
            self.paths.add(ref.path)
            self._entries[ref] = self._program.entry(ref)
        return self._entries[ref]

    def job(self, witness: values.Witness, entry: Entry) -> Json:
        receiver = witness.receiver
        built = receiver.value if isinstance(receiver, values.Shared) else receiver
        cls = built.cls if isinstance(built, values.Constructed) else entry.owner
        return {
            "entry": {
                "path": entry.ref.path,
                "name": entry.ref.name,
                "place": place(entry.place),
                "role": entry.role.value,
                "owner": entry.owner and self._ref(entry.owner),
                "public": entry.public,
            },
            "given": {each.call: each.returns for each in witness.given},
            "invariants": self._invariants_of(cls) if cls else [],
            "receiver": None if entry.role is Role.CONSTRUCTOR else self._value(receiver),
            "arguments": self._arguments(witness.arguments),
            "then": [[step.name, self._arguments(step.arguments)] for step in witness.then],
        }

    def _ref(self, ref: Ref) -> Json:
        self.paths.add(ref.path)
        return [ref.path, ref.name]

    def _invariants_of(self, cls: Ref) -> Json:
        if cls not in self._invariants:
            self._invariants[cls] = self._program.invariants(cls)
        return self._invariants[cls]

    def _arguments(self, arguments: values.Arguments) -> Json:
        keywords = [[name, self._value(value)] for name, value in arguments.keywords]
        return [[self._value(value) for value in arguments.positional], keywords]

    def _value(self, value: values.Value) -> Json:
        match value:
            case None | bool() | str():
                return value
            case int():
                return value if abs(value) <= 2**53 else ["int", hex(value)]
            case float():
                return value if math.isfinite(value) else ["float", _spelt(value)]
            case bytes():
                return ["bytes", value.hex()]
            case Undefined():
                return ["undefined"]
            case values.Collection(kind, items):
                return [kind, [self._value(item) for item in items]]
            case values.Mapping(kind, entries):
                return [kind, [[self._value(key), self._value(item)] for key, item in entries]]
            case values.Constructed():
                return ["new", self._recipe(value)]
            case values.EnumMember(cls, name):
                return ["enum", self._ref(cls), name]
            case values.Callback(result, echoes, is_async):
                return ["async callback" if is_async else "callback", self._value(result), echoes]
            case values.Shared(name, shared):
                return ["shared", name, self._value(shared)]
            case values.Source(text):
                return ["source", text]
            case values.Outside(name, of):
                return ["outside", name, of]

    def _recipe(self, value: values.Constructed) -> Json:
        invariants = self._invariants_of(value.cls)
        constructor = self.entry(value.cls) if invariants else None
        start = constructor.place if constructor else None
        steps = []
        for step in value.steps:
            name = step.name + "=" * (step.access == "set")
            member = self._program.member(value.cls, name) if invariants else None
            steps.append(
                {
                    "name": step.name,
                    "access": step.access,
                    "arguments": self._arguments(step.arguments),
                    "place": place(member or start),
                }
            )
        return {
            "class": self._ref(value.cls),
            "arguments": self._arguments(value.arguments),
            "steps": steps,
            "invariants": invariants,
            "place": place(start),
        }


def _spelt(value: float) -> str:
    return "NaN" if math.isnan(value) else "Infinity" if value > 0 else "-Infinity"


def place(of: Place | None) -> Json:
    return of and [of.path, of.span.start, of.span.end]


def options(of: Options) -> Json:
    return {
        "steps": of.steps,
        "seconds": of.seconds,
        "absent": place(of.absent),
        "seed": of.seed,
        "fresh": of.fresh,
        "stand_ins": of.stand_ins,
        "contracts": of.contracts,
        "shows_receiver": of.shows_receiver,
    }


def run(message: Json) -> Run:
    """The user's code could have written the message, so every field is forced to its type."""
    return Run(
        _outcome(message["outcome"]),
        frozenset(map(int, message.get("coverage", ()))),
        tuple(each for each in message.get("operands", ()) if type(each) in (int, float, str)),
        tuple(map(read_place, message.get("falsy", ()))),
        bool(message.get("unsteady")),
        tuple(map(read_place, message.get("absorbed", ()))),
        tuple(
            Question(text(call), tuple(map(text, (usual, *others))), bool(ordinary))
            for call, (usual, *others), ordinary in message.get("asked", ())
        ),
        bool(message.get("guessed")),
    )


def _outcome(message: Json) -> Outcome:
    step = None if message.get("step") is None else int(message["step"])
    match message["kind"]:
        case "returned":
            return Returned(_snapshot(message["result"]), _snapshot(message["arguments"]))
        case "rejected":
            return Rejected(text(message.get("claim")), text(message.get("reason")), step)
        case "stopped":
            return Stopped(Cause(message["cause"]), text(message["detail"]))
    return Failed(
        Rule(message["rule"]) if message["rule"] else None,
        read_place(message["place"]),
        tuple(map(read_place, message["calls"])),
        text(message.get("exception")),
        tuple(map(text, message.get("bases", ()))),
        text(message.get("message")),
        bool(message.get("explicit")),
        text(message.get("claim")),
        step,
        tuple((text(name), text(value)) for name, value in message["values"]),
        bool(message.get("drifts")),
    )


def _snapshot(message: Json) -> Snapshot:
    template, numbers = message
    for number in numbers:
        float(number)
    return Snapshot(text(template), tuple(map(str, numbers)))


def read_place(message: Json) -> Place:
    path, start, end = message
    return Place(str(path), Span(int(start), int(end)))


_CONTROL = {code: f"\\x{code:02x}" for code in (*range(1, 32), 127) if chr(code) not in "\n\t"}


def text(value: object) -> str:
    """Text that is safe to print on a terminal, and to encode."""
    return str(value or "").translate(_CONTROL).encode(errors="backslashreplace").decode()
