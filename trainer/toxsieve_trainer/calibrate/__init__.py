"""Turns validation logits into probabilities, thresholds and the escalation margin."""
