"""Classes: what they hold and inherit, and what replaces their methods."""
