"""EMISSOR on disk: a folder a scenario, as Leolani reads and writes it."""
