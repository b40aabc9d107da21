"""Domains that are known from a handful of examples, with no training."""
