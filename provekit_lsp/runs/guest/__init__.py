"""The code that runs inside the confined process.

It may run under the project's interpreter, so it needs only the standard library of Python 3.9,
and imports nothing else of ProveKit. It speaks to the host in lines of JSON.
"""
