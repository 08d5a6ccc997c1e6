"""Turning a table's rows into a study's items and labels. `entries.py` is the way in."""
