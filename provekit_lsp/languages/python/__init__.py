"""Python: lowering, library models, source edits and the program to replay."""
