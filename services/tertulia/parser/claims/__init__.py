"""The memory side of the parser: statements, questions, cues, emotion, and whose turn it is."""
