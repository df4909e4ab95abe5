"""Whether a candidate may replace the live snapshot: the evidence, and the rules that judge it."""
