"""Trains the model for statements, questions and cues, and the one for emotion."""
