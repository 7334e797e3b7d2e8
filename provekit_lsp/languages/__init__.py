"""Front ends: from source text to the IR, and back to source edits."""
