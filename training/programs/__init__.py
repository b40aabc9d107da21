"""Trains the model that writes SMCalFlow programs."""
