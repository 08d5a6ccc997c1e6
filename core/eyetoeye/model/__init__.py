"""Frozen records: studies' tasks, items, raters and labels, and what passes between layers."""
