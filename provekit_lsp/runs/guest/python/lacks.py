"""Attributes that are missing only in a run, and not where the code is meant to be used."""

from __future__ import annotations

import os
from difflib import get_close_matches
from traceback import walk_tb
from types import FrameType, ModuleType

_OF_STAND_INS = os.path.join(os.path.dirname(__file__), "outside")
_VARY_BY_SYSTEM = ("os", "sys", "ctypes", "signal", "socket", "subprocess", "select", "errno")


def excuse(error: AttributeError, frame: FrameType) -> str:
    """Why the run cannot go on, or nothing if the code is at fault. `frame` is the project's."""
    *_, (innermost, _) = walk_tb(error.__traceback__)
    if innermost.f_code.co_filename.startswith(_OF_STAND_INS):
        return "it reads the insides of something that is not there"
    if _is_of_another_system(error):
        return "it is for another operating system"
    if _is_of_an_absent_app(error, innermost):
        return "it needs a Django app that could not be loaded"
    is_of_super = bool(error.args) and str(error.args[0]).startswith("'super' ")
    return _absent_base(frame) if is_of_super and frame.f_code.co_argcount else ""


def _is_of_another_system(error: AttributeError) -> bool:
    """A name that is nearly one of the module's is more likely misspelt."""
    module, name = getattr(error, "obj", None), getattr(error, "name", "")
    if type(module) is not ModuleType or module.__name__ not in _VARY_BY_SYSTEM:
        return False
    return not get_close_matches(name, dir(module), cutoff=0.8)


def _is_of_an_absent_app(error: AttributeError, innermost: FrameType) -> bool:
    """Django leaves a relation to such an app's model open, and its own models may be abstract."""
    holder, name = getattr(error, "obj", None), getattr(error, "name", "")
    if name == "_meta":
        return holder is None and innermost.f_globals.get("__name__", "").startswith("django.")
    is_abstract = isinstance(holder, type) and getattr(vars(holder).get("_meta"), "abstract", False)
    return name == "objects" and bool(is_abstract)


def _absent_base(frame: FrameType) -> str:
    """`super()` looks into each base's own members, and a stand-in's are made on demand."""
    receiver = frame.f_locals.get(frame.f_code.co_varnames[0])
    cls = receiver if issubclass(type(receiver), type) else type(receiver)
    bases = getattr(cls, "__mro__", ())
    if any("__provekit_member__" in vars(base) for base in bases):
        return "it needs a base class that could not be loaded"
    is_mixin = bases[1:] == (object,) or getattr(cls, "__name__", "").endswith("Mixin")
    return "it is a mixin, and needs the class that it is mixed into" if is_mixin else ""
