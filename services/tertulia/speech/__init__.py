"""Hearing, recognition and synthesis."""
