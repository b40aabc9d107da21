"""What the agent can do: each domain is a module of typed dataflow functions."""
