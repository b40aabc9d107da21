"""Finding stored turns by meaning and by keyword."""
