"""Judges: their prompts, reading their replies, the rules and local models, and the worker."""
