"""Dialogue as dataflow: each turn is a Lispress program that extends a graph."""
