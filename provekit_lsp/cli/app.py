"""The table of commands.

To add one, write a function (or a `typer.Typer`, for a group) in a module of this package and give
it a row. It raises `AnalysisError` to exit 2, and `typer.Exit(1)` for a finding.
"""

from inspect import getdoc
from pkgutil import resolve_name
from typing import Annotated, Any, NamedTuple

import typer
from typer.main import get_command

from provekit_lsp import __version__

_CHECKING, _TEAM, _TRACKING, _SETUP = "Check code", "Work as a team", "Track proofs", "Set up"
_HELP_OPTIONS = ["-h", "--help"]
_EXAMPLES_HEADING = "\nExamples:\n"


class _Command(NamedTuple):
    target: str
    panel: str
    passes_arguments_on: bool = False


_COMMANDS = {
    "check": _Command("check:check", _CHECKING),
    "explain": _Command("explain:explain", _CHECKING),
    "fix": _Command("fix:fix", _CHECKING),
    "report": _Command("report:report", _CHECKING),
    "falsify": _Command("falsify:falsify", _CHECKING),
    "observe": _Command("observe:observe", _CHECKING, passes_arguments_on=True),
    "init": _Command("init:init", _TEAM),
    "baseline": _Command("baseline:baseline", _TEAM),
    "diff": _Command("diff:diff", _TEAM),
    "hook": _Command("hook:app", _TEAM),
    "list": _Command("tracking:list_checks", _TRACKING),
    "run": _Command("tracking:run", _TRACKING),
    "summary": _Command("tracking:summary", _TRACKING),
    "failed": _Command("tracking:failed", _TRACKING),
    "rules": _Command("rules:rules", _SETUP),
    "doctor": _Command("doctor:doctor", _SETUP),
    "principles": _Command("principles:app", _SETUP),
    "cache": _Command("cache:app", _SETUP),
    "lsp": _Command("app:lsp", _SETUP),
}


def run(wanted: str | None) -> None:
    """Load the one command that is wanted or, for help and completion, all."""
    command = get_command(build_app(wanted))
    _show_flags_bare(command)
    command(prog_name="provekit")


def _show_flags_bare(command: Any) -> None:
    """Typer would print `<bool>` after each flag, as if it took a value."""
    context = typer.Context(command, help_option_names=_HELP_OPTIONS)
    for parameter in command.get_params(context):
        if getattr(parameter, "is_flag", False):
            parameter.metavar = ""
    for each in getattr(command, "commands", {}).values():
        _show_flags_bare(each)


def build_app(wanted: str | None) -> typer.Typer:
    app = typer.Typer(
        no_args_is_help=True,
        pretty_exceptions_enable=False,
        rich_markup_mode="markdown",
        context_settings={"help_option_names": _HELP_OPTIONS},
    )
    app.callback(**_help_of(_provekit))(_provekit)
    for name in [wanted] if wanted in _COMMANDS else _COMMANDS:
        command = _COMMANDS[name]
        target = resolve_name(f"{__package__}.{command.target}")
        if isinstance(target, typer.Typer):
            app.add_typer(target, name=name, rich_help_panel=command.panel)
            continue
        app.command(
            name,
            rich_help_panel=command.panel,
            context_settings={"allow_interspersed_args": not command.passes_arguments_on},
            **_help_of(target),
        )(target)
    return app


def _help_of(function: object) -> dict[str, Any]:
    """A docstring's closing "Examples:" block goes below the options, line by line."""
    text, _, examples = (getdoc(function) or "").partition(_EXAMPLES_HEADING)
    epilog = "\n\n".join(f"- `{line.strip()}`" for line in examples.strip().splitlines())
    return {"help": text, "epilog": f"**Examples**\n\n{epilog}" if epilog else None}


def _show_version(asked: bool) -> None:
    if asked:
        print(f"provekit {__version__}")
        raise typer.Exit


def _provekit(
    version: Annotated[
        bool,
        typer.Option("--version", callback=_show_version, is_eager=True, help="Show the version."),
    ] = False,
) -> None:
    """Prove Python and TypeScript functions, or show a call that breaks them.

    Exit status 0 means nothing is wrong, 1 that something is, and 2 that the job could not be done.

    Examples:
        provekit check src
        provekit explain src/stats.py:12
        provekit init
        provekit diff main...
    """


def lsp(
    stdio: Annotated[bool, typer.Option("--stdio", help="The only transport; the default.")] = True,
) -> None:
    """Run the language server, for an editor to talk to."""
    from provekit_lsp.cli.main import serve

    serve()
