"""Tools for researchers and operators: EMISSOR folders, replay, figures and backups."""
