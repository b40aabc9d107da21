"""The weather, for programs. What the forecast does not say is told as unknown."""
