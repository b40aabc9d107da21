"""One conversation: its link to the device, its actor, and the parts that the actor drives."""
