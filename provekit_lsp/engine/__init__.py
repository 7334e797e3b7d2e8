"""Workspace, cache, workers, typed jobs and the pipeline."""
