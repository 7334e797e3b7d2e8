"""The process that builds the WebAssembly guest, or carries its messages and keeps its limits."""

import json
import os
import sys
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any

from wasmtime import Config, Engine, Store, WasiConfig, WasmtimeError
from wasmtime.component import Component, Linker

_WORLD = """\
package provekit:guest;
world guest {
  import send: func(line: string);
  import receive: func() -> string;
  import arm: func(seconds: f64);
  export serve: func(request: string) -> bool;
  export breaches: func(folder: string) -> string;
}
"""
_MEMORY_BYTES = 768 << 20
_STACK_BYTES = 2 << 20
"""Wasmtime takes no more."""
_GLANCE_SECONDS = 0.02
_SLOWDOWN = 4
"""Code takes about this many times longer here, and should get as far as it does natively."""


def build(folder: Path) -> None:
    (folder / "guest.wit").write_text(_WORLD, encoding="utf-8")
    (folder / "app.py").write_text("from _provekit_guest.wasm import *\n", encoding="utf-8")
    os.chdir(folder)
    import componentize_py

    sys.argv[1:] = ["-d", "guest.wit", "-w", "guest", "componentize", "app", "-o", "guest.wasm"]
    componentize_py.script()
    engine = _engine()
    component = Component.from_file(engine, "guest.wasm")
    (folder / "kept").touch()
    if breach := _Instance(engine, component, "", _Clock(engine)).call("breaches", str(folder)):
        sys.exit(f"it allowed {breach}")
    (folder / "guest.cwasm").write_bytes(component.serialize())


def serve(image: str, packages: str) -> None:
    engine = _engine()
    # A mapped file could not be replaced on Windows, and Wine cannot map this one.
    component, clock = Component.deserialize(engine, Path(image).read_bytes()), _Clock(engine)
    instance = None
    while line := _receive():
        request = json.loads(line)
        if request.get("forget"):
            instance = None
            _send('\n{"libraries": []}\n')
            continue
        if instance is None or request["options"]["fresh"]:
            instance = _Instance(engine, component, packages, clock)
        try:
            if not instance.call("serve", line):
                instance = None
        except WasmtimeError as error:
            instance = None
            cause = "clock" if clock.has_rung else "exit" if "exit" in str(error) else "crash"
            _send(f"\n{json.dumps({'died': cause})}\n")
        clock.arm(0)


def _engine() -> Engine:
    config = Config()
    config.epoch_interruption = True
    config.max_wasm_stack = _STACK_BYTES
    return Engine(config)


def _send(line: str) -> None:
    sys.stdout.buffer.write(line.encode())
    sys.stdout.buffer.flush()


def _receive() -> str:
    return sys.stdin.buffer.readline().decode()


class _Instance:
    def __init__(
        self, engine: Engine, component: Component, packages: str, clock: "_Clock"
    ) -> None:
        wasi = WasiConfig()
        if packages:
            wasi.preopen_dir(packages, "/packages", fs_mutable=False)
        self._store = Store(engine)
        self._store.set_wasi(wasi)
        self._store.set_limits(memory_size=_MEMORY_BYTES)
        self._store.set_epoch_deadline(1)
        linker = Linker(engine)
        linker.add_wasip2()
        with linker.root() as root:
            root.add_func("send", lambda _, line: _send(line))
            root.add_func("receive", lambda _: _receive() or os._exit(0))
            root.add_func("arm", lambda _, seconds: clock.arm(seconds * _SLOWDOWN))
        self._instance = linker.instantiate(self._store, component)

    def call(self, name: str, argument: str) -> Any:
        function = self._instance.get_func(self._store, name)
        assert function is not None
        return function(self._store, argument)


class _Clock:
    """Interrupts a run that has used up its processor time, and ends one that only waits."""

    def __init__(self, engine: Engine) -> None:
        self.has_rung = False
        self._engine = engine
        self._limits = (0.0, 0.0)
        self._armed = threading.Event()
        threading.Thread(target=self._watch, daemon=True).start()

    def arm(self, seconds: float) -> None:
        self.has_rung = False
        self._limits = (time.process_time() + seconds, time.monotonic() + 10 * seconds + 60)
        self._armed.set() if seconds else self._armed.clear()

    def _watch(self) -> None:
        while self._armed.wait():
            time.sleep(_GLANCE_SECONDS)
            worked, waited = self._limits
            if self._armed.is_set() and time.monotonic() > waited:
                os._exit(1)
            if self._armed.is_set() and time.process_time() > worked and not self.has_rung:
                self.has_rung = True
                self._engine.increment_epoch()


def _main(command: str, *arguments: str) -> None:
    build(Path(arguments[0])) if command == "build" else serve(*arguments)


if __name__ == "__main__":
    # The main thread's stack is too small for the guest's, on Windows above all.
    threading.stack_size(4 * _STACK_BYTES)
    with ThreadPoolExecutor(1) as thread:
        thread.submit(_main, *sys.argv[1:]).result()
