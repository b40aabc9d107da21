"""Components in other processes and languages."""
