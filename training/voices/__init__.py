"""Trains the projection that makes Resemblyzer's vectors hold up in other rooms."""
