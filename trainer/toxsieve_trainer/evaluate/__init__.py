"""Quality and bias figures, through the serving path."""
