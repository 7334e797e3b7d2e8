"""The program to replay: JavaScript without types, cut into statements, with probes in it."""

from provekit_lsp.languages.typescript.replay.program import JavaScriptReplaying


def create() -> JavaScriptReplaying:
    return JavaScriptReplaying()
