"""The address book and the org chart, and finding people by the names they are called."""
