"""Finds uses of values that the project or its libraries say can be missing.

The solver alarms only on a failure that is certain, and a run only on one that it reaches. In an
application most code is beyond both. This reads the evidence instead, and can never make a proof.
"""
