"""The record of conversations, and their media."""
