"""Load tests: many devices at once, and a report of how they were served."""
