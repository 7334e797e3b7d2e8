"""Picks the sandbox for a language, on this system."""

from provekit_lsp.environment.conditions import RunConditions
from provekit_lsp.ir.replayable import Engine
from provekit_lsp.ir.runs import Cause, Stopped
from provekit_lsp.runs.sandboxes import deno, system, wasm
from provekit_lsp.runs.sandboxes.launch import Launch


def launch_for(engine: Engine, conditions: RunConditions) -> Launch | Stopped:
    if engine == "javascript":
        return deno.launch(conditions.node_modules)
    if uses_wasm(conditions.sandbox):
        return wasm.launch(conditions.packages)
    if reason := system.unavailable():
        return Stopped(Cause.UNCONFINED, f"runs cannot be confined, as {reason}")
    return system.launch(conditions)


def uses_wasm(sandbox: str) -> bool:
    return sandbox == "wasm" or (sandbox != "system" and bool(system.unavailable()))
