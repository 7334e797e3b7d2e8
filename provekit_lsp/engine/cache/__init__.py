"""Results that are kept, and the evidence that they still hold."""
