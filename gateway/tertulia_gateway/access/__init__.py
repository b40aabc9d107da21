"""Who may connect: tokens, roles and certificates."""
