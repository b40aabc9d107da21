"""Finding, creating, changing, deleting and answering events, and finding time for them."""
