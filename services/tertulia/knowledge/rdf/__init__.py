"""The graph as RDF in Leolani's vocabulary: its stores, its queries and its files."""
