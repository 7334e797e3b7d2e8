"""`provekit cache`."""

import typer

from provekit_lsp.cli.session import open_analysis
from provekit_lsp.cli.terminal import columns, counted, say

app = typer.Typer(invoke_without_command=True)


@app.callback()
def cache(context: typer.Context) -> None:
    """Show the cache's place and size, or clear it."""
    if context.invoked_subcommand:
        return
    with open_analysis() as analysis:
        info = analysis.cache_info()
    rows = [
        ("Folder", str(info.folder)),
        ("Entries", f"{info.entries:,}"),
        ("Size", f"{_megabytes(info.size)} of at most {_megabytes(info.limit)}"),
    ]
    print("\n".join(columns(rows)))


@app.command()
def path() -> None:
    """Print the cache's folder, for a script."""
    with open_analysis() as analysis:
        print(analysis.cache_info().folder)


@app.command()
def clear() -> None:
    """Remove every cached result. The next check gives the same answers, more slowly."""
    with open_analysis() as analysis:
        info = analysis.cache_info()
        analysis.clear_cache()
    say(f"Removed {counted(info.entries, 'entry', 'entries')} from {info.folder}.")


def _megabytes(size: int) -> str:
    return f"{size / 2**20:,.1f} MB"
