"""The gateway, the command line, and the wiring of the mesh."""
