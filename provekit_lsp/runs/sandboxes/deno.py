"""JavaScript on V8, in Deno with no permission but to read the guest and the packages."""

import json
import sys

from deno import find_deno_bin

from provekit_lsp.environment.node_packages import NodeModules
from provekit_lsp.ir.runs import Cause, Stopped
from provekit_lsp.runs.sandboxes import system
from provekit_lsp.runs.sandboxes.launch import GUEST, Launch, guest_command, private_folder

_FLAGS = (
    # A repository's deno.json could grant permissions, or name code to load.
    *("--no-config", "--no-lock", "--no-remote", "--no-prompt", "--cached-only", "--no-check"),
    *("--node-modules-dir=manual", "--allow-env", "--v8-flags=--max-semi-space-size=4"),
)


def launch(node_modules: tuple[NodeModules, ...]) -> Launch | Stopped:
    try:
        program = find_deno_bin()
    except FileNotFoundError:
        return Stopped(Cause.NOT_LOADED, "Deno, which comes with ProveKit, is missing")
    scripts = GUEST / "javascript"
    readable = [str(scripts), *(each.folder for each in node_modules)]
    command: tuple[str, ...] = (
        *(program, "run", *_FLAGS),
        "--allow-read=" + ",".join(path.replace(",", ",,") for path in readable),
        str(scripts / "watchdog.mjs"),
        json.dumps([[each.owner, each.folder] for each in node_modules]),
    )
    # Deno follows a link out of a folder that it may read, which Landlock does not.
    if sys.platform == "linux" and not system.unavailable():
        command = guest_command(sys.executable, "confinement:start_deno", command, readable)
    settings = {
        "DENO_DIR": str(private_folder() / "deno"),
        "DENO_NO_UPDATE_CHECK": "1",
        "DENO_NO_PACKAGE_JSON": "1",
        "LC_ALL": "en_US.UTF-8",
        "NO_COLOR": "1",
    }
    return Launch("V8, in Deno", command, tuple(settings.items()), node_modules)
