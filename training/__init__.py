"""Trains a text finder and a recognizer for screens. README.md has the commands."""
