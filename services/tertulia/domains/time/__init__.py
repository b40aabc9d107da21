"""Dates, times, durations and holidays. Words resolve in the device's zone, as of the utterance."""
