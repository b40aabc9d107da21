"""What every capability builds on: configuration, services, events, the bus and tracing."""
