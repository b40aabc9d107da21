"""Describes voices as vectors. It keeps no state, so it may run anywhere."""
