"""Trusted: reads TypeScript and JavaScript, and says what they mean."""
