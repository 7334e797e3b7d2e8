"""From syntax trees to `ir.code`."""
