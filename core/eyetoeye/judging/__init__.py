"""Judges: their prompts, reading their verdicts, the rules and local models, and the worker."""
