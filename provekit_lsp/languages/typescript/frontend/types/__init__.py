"""From annotations, documentation and uses to `ir.types`."""
