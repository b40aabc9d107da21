"""Reading what Leolani wrote: capsules, and graphs as TriG or JSON-LD."""
