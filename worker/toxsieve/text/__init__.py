"""From a comment to the token windows that a network reads, for training and serving alike."""
