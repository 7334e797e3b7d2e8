"""Landlock and seccomp, applied through ctypes to the calling process."""

from __future__ import annotations

import ctypes
import errno
import os
import signal
import struct
from collections.abc import Iterable
from functools import cache
from glob import glob

_libc = ctypes.CDLL(None, use_errno=True)


def unavailable() -> str:
    """Why this system cannot confine a process, or nothing if it can."""
    if os.uname().machine not in _ARCHITECTURES or struct.calcsize("P") != 8:
        return "only x86-64 and arm64 are supported"
    try:
        _landlock_version()
    except OSError:
        return "the kernel does not offer Landlock"
    try:
        _call(_libc.prctl, _PR_GET_SECCOMP)
    except OSError:
        return "the kernel does not offer seccomp"
    return ""


def die_with_parent() -> None:
    _call(_libc.prctl, _PR_SET_PDEATHSIG, signal.SIGKILL)


def confine(readable: Iterable[str], program: str = "") -> None:
    """Allow only computing, forking, reading under `readable`, and starting `program`."""
    restrict_files(readable, program)
    install(warm_filter(os.uname().machine, may_start=bool(program)))


def restrict_files(readable: Iterable[str], program: str) -> None:
    _call(_libc.prctl, _PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0)
    programs = [program, *glob("/lib*/ld-*")] if program else []
    _landlock(
        {
            **dict.fromkeys((*readable, *_SYSTEM_FILES), _READ_FILE),
            **dict.fromkeys(programs, _READ_FILE | _EXECUTE),
        }
    )


def stop_starting() -> None:
    install(warm_filter(os.uname().machine))


def stop_forking() -> None:
    install(child_filter(os.uname().machine))


def install(program: bytes) -> None:
    code = ctypes.create_string_buffer(program)
    header = struct.pack("HP", len(program) // 8, ctypes.addressof(code))
    _call(_libc.prctl, _PR_SET_SECCOMP, _SECCOMP_MODE_FILTER, header, 0, 0)


def _call(function: ctypes._NamedFuncPointer, *arguments: int | bytes | None) -> int:
    result: int = function(*(ctypes.c_long(a) if isinstance(a, int) else a for a in arguments))
    if result < 0:
        raise OSError(ctypes.get_errno(), os.strerror(ctypes.get_errno()))
    return result


_PR_SET_PDEATHSIG, _PR_GET_SECCOMP, _PR_SET_SECCOMP, _PR_SET_NO_NEW_PRIVS = 1, 21, 22, 38
_SECCOMP_MODE_FILTER = 2

_CREATE_RULESET, _ADD_RULE, _RESTRICT_SELF = 444, 445, 446
_EXECUTE, _READ_FILE, _READ_DIRECTORY = 1, 1 << 2, 1 << 3
_SYSTEM_FILES = (
    *("/lib", "/lib64", "/usr/lib", "/usr/lib64", "/etc/ld.so.cache", "/usr/share/zoneinfo"),
    *("/dev/null", "/dev/urandom"),
)
_FILE_RIGHTS_BY_VERSION = {1: 13, 2: 14, 3: 15, 4: 15}


def _landlock_version() -> int:
    return _call(_libc.syscall, _CREATE_RULESET, None, 0, 1)


def _landlock(allowed: dict[str, int]) -> None:
    version = _landlock_version()
    files = (1 << _FILE_RIGHTS_BY_VERSION.get(version, 16)) - 1
    handled = struct.pack("QQQ", files, 3 if version >= 4 else 0, 3 if version >= 6 else 0)
    ruleset = _call(_libc.syscall, _CREATE_RULESET, handled, len(handled), 0)
    for path in filter(os.path.exists, allowed):
        rights = allowed[path] | (_READ_DIRECTORY if os.path.isdir(path) else 0)
        descriptor = os.open(path, os.O_PATH)
        _call(_libc.syscall, _ADD_RULE, ruleset, 1, struct.pack("=Qi", rights, descriptor), 0)
        os.close(descriptor)
    _call(_libc.syscall, _RESTRICT_SELF, ruleset, 0)
    os.close(ruleset)


_ARCHITECTURES = {"x86_64": 0xC000003E, "aarch64": 0xC00000B7}

# Each call has its number on x86-64, then on arm64 if it exists there. All others are refused.
_HARMLESS = """
    read:0:63 write:1:64 readv:19:65 writev:20:66 pread64:17:67 close:3:57 lseek:8:62 fstat:5:80
    newfstatat:262:79 statx:332:291 stat:4 lstat:6 access:21 faccessat:269:48 faccessat2:439:439
    readlink:89 readlinkat:267:78 getdents64:217:61 getcwd:79:17 dup:32:23 dup2:33 dup3:292:24
    mmap:9:222 munmap:11:215 mremap:25:216 mprotect:10:226 madvise:28:233 brk:12:214 futex:202:98
    rt_sigaction:13:134 rt_sigprocmask:14:135 rt_sigreturn:15:139 sigaltstack:131:132
    setitimer:38:103 getitimer:36:102 clock_gettime:228:113 clock_getres:229:114
    gettimeofday:96:169 clock_nanosleep:230:115 nanosleep:35:101 getrandom:318:278 getpid:39:172
    getppid:110:173 gettid:186:178 getuid:102:174 geteuid:107:175 getgid:104:176 getegid:108:177
    getrusage:98:165 times:100:153 uname:63:160 sysinfo:99:179 sched_getaffinity:204:123
    sched_yield:24:124 set_robust_list:273:99 set_tid_address:218:96 rseq:334:293 poll:7
    ppoll:271:73 pselect6:270:72 restart_syscall:219:128 exit:60:93 exit_group:231:94 wait4:61:260
    fork:57
"""
_GUARDED = "open:2 openat:257:56 fcntl:72:25 prctl:157:167 clone:56:220 ioctl:16:29"

_LOAD, _JUMP_IF_EQUAL, _JUMP_IF_ANY_BIT, _RETURN = 0x20, 0x15, 0x45, 0x06
_ALLOW, _KILL, _ERRNO = 0x7FFF0000, 0x80000000, 0x50000
_WRITING = 0o1 | 0o2 | 0o100 | 0o1000  # O_WRONLY, O_RDWR, O_CREAT and O_TRUNC.
_PLAIN_FORK = 0x01200011  # CLONE_CHILD_SETTID, CLONE_CHILD_CLEARTID and SIGCHLD.
_DESCRIPTOR_COMMANDS = (0, 1, 2, 3, 1030)  # Duplicating, and flags. Others can send signals.


_STARTING = "execve:59:221 arch_prctl:158 prlimit64:302:261"


def system_calls(machine: str, *, may_start: bool = False) -> dict[str, int]:
    """The numbers of the calls that the filters name."""
    column = 1 if machine == "x86_64" else 2
    rows = (row.split(":") for row in f"{_HARMLESS} {_GUARDED} {_STARTING * may_start}".split())
    return {row[0]: int(row[column]) for row in rows if column < len(row)}


@cache
def warm_filter(machine: str, *, may_start: bool = False) -> bytes:
    guards = {
        "prlimit64": _one_of(0, (0,)),
        "open": _without_bits(1, _WRITING),
        "openat": _without_bits(2, _WRITING),
        "clone": _without_bits(0, 0xFFFFFFFF & ~_PLAIN_FORK),
        "fcntl": _one_of(1, _DESCRIPTOR_COMMANDS),
        "prctl": _one_of(0, (_PR_SET_PDEATHSIG, _PR_SET_SECCOMP)),
        "ioctl": _refuse(errno.ENOTTY),
    }
    calls = system_calls(machine, may_start=may_start)
    rules = {number: guards.get(name, _step(_RETURN, _ALLOW)) for name, number in calls.items()}
    # The C library falls back to an older call when a newer one gives ENOSYS.
    return _filter(machine, rules, _refuse(errno.ENOSYS))


@cache
def child_filter(machine: str) -> bytes:
    calls = system_calls(machine)
    rules = {calls[name]: _refuse() for name in ("clone", "fork", "prctl") if name in calls}
    return _filter(machine, rules, _step(_RETURN, _ALLOW))


def _filter(machine: str, rules: dict[int, bytes], otherwise: bytes) -> bytes:
    program = _step(_LOAD, 4) + _step(_JUMP_IF_EQUAL, _ARCHITECTURES[machine], 1, 0)
    program += _step(_RETURN, _KILL) + _step(_LOAD, 0)
    for number, rule in rules.items():
        program += _step(_JUMP_IF_EQUAL, number, 0, len(rule) // 8) + rule
    return program + otherwise


def _without_bits(argument: int, bits: int) -> bytes:
    test = _step(_LOAD, 16 + 8 * argument) + _step(_JUMP_IF_ANY_BIT, bits, 0, 1)
    return test + _refuse() + _step(_RETURN, _ALLOW)


def _one_of(argument: int, values: Iterable[int]) -> bytes:
    tests = (_step(_JUMP_IF_EQUAL, value, 0, 1) + _step(_RETURN, _ALLOW) for value in values)
    return _step(_LOAD, 16 + 8 * argument) + b"".join(tests) + _refuse()


def _refuse(error: int = errno.EPERM) -> bytes:
    return _step(_RETURN, _ERRNO | error)


def _step(operation: int, operand: int, if_true: int = 0, if_false: int = 0) -> bytes:
    return struct.pack("HBBI", operation, if_true, if_false, operand)
