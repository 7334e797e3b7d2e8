"""The trusted core, and the only maker of `proven`. It knows no language."""
