"""The durable core of a site: its journal and its people. All else is derived from it."""
