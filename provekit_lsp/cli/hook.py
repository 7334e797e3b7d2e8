"""`provekit hook`."""

from pathlib import Path

import typer

from provekit_lsp.cli.terminal import say
from provekit_lsp.features.git import Repository
from provekit_lsp.features.hook import Hook
from provekit_lsp.results.placed import shown_path

app = typer.Typer(no_args_is_help=True, help="Check what is staged before each commit.")


@app.command()
def install() -> None:
    """Install the git pre-commit hook. A hook that is already there is kept, and runs first."""
    install_hook(Hook.of(Repository.around(Path())))


@app.command()
def uninstall() -> None:
    """Remove the hook, and restore the one that was there before."""
    hook = Hook.of(Repository.around(Path()))
    if not hook.is_installed():
        say("ProveKit's hook is not installed.")
        return
    hook.uninstall()
    restored = " Your own commands are kept." if hook.file.exists() else ""
    say(f"Removed ProveKit from {shown_path(hook.file)}.{restored}")


def install_hook(hook: Hook) -> None:
    hook.install()
    say(f"Installed {shown_path(hook.file)}, which runs `provekit check --staged`.")
    if hook.earlier.exists():
        say(f"Your earlier hook runs first, as {shown_path(hook.earlier)}.")
