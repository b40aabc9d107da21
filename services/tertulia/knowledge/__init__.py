"""The episodic knowledge graph: who said what, what follows from it, and who may hear it."""
