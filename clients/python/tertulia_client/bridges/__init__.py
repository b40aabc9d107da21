"""Bridges from robots' own interfaces to the gateway. They need the `bridges` extra."""
