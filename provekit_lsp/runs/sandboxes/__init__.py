"""How each kind of guest is started and confined."""
