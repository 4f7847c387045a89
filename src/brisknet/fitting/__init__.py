"""From data to a trained Model."""
