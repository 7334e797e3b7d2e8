"""The data that every stage shares. Nothing here knows a parser, a solver or an editor."""
