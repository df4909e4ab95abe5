"""The learning loop: from a site's stream and its moderators' labels to a gated snapshot."""
