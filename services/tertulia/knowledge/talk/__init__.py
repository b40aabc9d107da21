"""Memory in a conversation: statements, questions, and what the agent says back."""
