"""The model that writes SMCalFlow programs: its input, its actions and its search."""
