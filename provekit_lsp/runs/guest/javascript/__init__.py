"""Runs the JavaScript of a project in QuickJS, which has no files and no network."""
