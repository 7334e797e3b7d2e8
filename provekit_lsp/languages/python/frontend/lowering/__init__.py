"""From one function's syntax to `ir.code`."""
