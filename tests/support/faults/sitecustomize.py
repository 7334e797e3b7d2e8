"""With this folder on PYTHONPATH, a worker fails on functions whose names ask for it."""

import os
import time
from pathlib import Path

from provekit_lsp.languages.python.frontend.project import PythonProject
from provekit_lsp.verifier import api as verifier


def _sabotage(owner, method, stage):
    real = getattr(owner, method)

    def faulty(*arguments, **keywords):
        name = next(it.name for it in arguments if type(it).__name__ == "Ref")
        if name == f"{stage}_raises":
            raise KeyError("planted")
        if name == f"{stage}_aborts":
            os.abort()
        if name == f"{stage}_hangs":
            time.sleep(600)
        if name.startswith(f"{stage}_is_slow"):
            with Path(os.environ["FAULTS_LOG"]).open("a") as log:
                print(os.getpid(), name, file=log)
            time.sleep(0.1)
        return real(*arguments, **keywords)

    setattr(owner, method, faulty)


_sabotage(verifier, "prove_unit", "proof")
_sabotage(PythonProject, "unit", "lowering")
