"""Finding things with DETR, and knowing them again in their place."""
