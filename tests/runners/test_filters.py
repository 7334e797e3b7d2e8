"""The seccomp filters of both architectures, run by a small interpreter of their instructions."""

import errno
import os
import re
import struct
from pathlib import Path

import pytest

from provekit_lsp.runs.guest import landlock

ARCHITECTURES = {"x86_64": 0xC000003E, "aarch64": 0xC00000B7}
HEADERS = {
    "x86_64": Path("/usr/include/x86_64-linux-gnu/asm/unistd_64.h"),
    "aarch64": Path("/usr/include/asm-generic/unistd.h"),
}
SOCKET_EXECVE_KILL_UNLINKAT = {"x86_64": (41, 59, 62, 263), "aarch64": (198, 221, 129, 35)}
ALLOW, KILL, ERRNO = 0x7FFF0000, 0x80000000, 0x50000


def verdict(program, architecture, number, *arguments):
    data = struct.pack("<IIQ6Q", number, architecture, 0, *arguments, *[0] * (6 - len(arguments)))
    steps, at = list(struct.iter_unpack("HBBI", program)), 0
    while True:
        operation, if_true, if_false, operand = steps[at]
        at += 1
        if operation == 0x06:
            return operand
        if operation == 0x20:
            (held,) = struct.unpack_from("<I", data, operand)
        else:
            at += (
                if_true if (held == operand if operation == 0x15 else held & operand) else if_false
            )


@pytest.mark.parametrize("machine", ARCHITECTURES)
def test_only_computing_and_reading_are_allowed(machine):
    calls, own = landlock.system_calls(machine), ARCHITECTURES[machine]
    warm, child = landlock.warm_filter(machine), landlock.child_filter(machine)
    assert verdict(warm, own, calls["openat"], 0, 0, os.O_RDONLY) == ALLOW
    assert verdict(warm, own, calls["openat"], 0, 0, os.O_TRUNC) == ERRNO | errno.EPERM
    assert verdict(warm, own, calls["clone"], 0x01200011) == ALLOW
    assert verdict(warm, own, calls["clone"], 0x10000011) == ERRNO | errno.EPERM
    assert verdict(child, own, calls["clone"], 0x01200011) == ERRNO | errno.EPERM
    assert verdict(child, own, calls["read"]) == verdict(warm, own, calls["read"]) == ALLOW
    for number in SOCKET_EXECVE_KILL_UNLINKAT[machine]:
        assert verdict(warm, own, number) == ERRNO | errno.ENOSYS
    assert verdict(warm, 0x40000003, calls["read"]) == KILL


@pytest.mark.parametrize("machine", ARCHITECTURES)
def test_the_numbers_are_the_kernels(machine):
    if not HEADERS[machine].exists():
        pytest.skip("the kernel's headers are not installed")
    defined = re.findall(r"#define __NR(?:3264)?_(\w+)\s+(\d+)", HEADERS[machine].read_text())
    known = {name.replace("newfstatat", "fstatat"): int(number) for name, number in defined}
    for name, number in landlock.system_calls(machine).items():
        assert known[name.replace("newfstatat", "fstatat")] == number
