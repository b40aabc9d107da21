"""What programs can say about time."""
