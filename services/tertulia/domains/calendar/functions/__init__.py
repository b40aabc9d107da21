"""What programs can do with a calendar, and how the results are told."""
