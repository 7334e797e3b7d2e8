"""The one place that turns evidence into verdicts, severity and confidence."""
