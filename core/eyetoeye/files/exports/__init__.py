"""Shaping a study's rows for others, and writing them to disk. `writing.py` is the way out."""
