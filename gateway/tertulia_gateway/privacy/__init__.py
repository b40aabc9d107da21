"""Erasure and export. They reach into every capability of the store, so they live above them."""
