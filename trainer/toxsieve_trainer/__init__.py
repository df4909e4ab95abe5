"""Trains, calibrates and exports the snapshots that toxsieve serves."""
