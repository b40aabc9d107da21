"""The functions of the language itself, which belong to no domain."""
