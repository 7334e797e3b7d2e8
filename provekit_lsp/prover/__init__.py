"""From single-assignment terms, through SMT-LIB, to verdicts and summaries."""
