"""Faces and things in a camera's frames, and what programs can ask about them."""
