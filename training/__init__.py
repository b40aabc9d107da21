"""Trains the models that Tertulia ships."""
