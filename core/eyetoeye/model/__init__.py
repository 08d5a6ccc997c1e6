"""Frozen, validated records: the five nouns, and what passes between the layers."""
