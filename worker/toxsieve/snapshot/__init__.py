"""Trained models as they are stored: immutable snapshots, and the registry that holds them."""
