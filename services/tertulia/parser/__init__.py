"""From what was said, in its context, to a program."""
