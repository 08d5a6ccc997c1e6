"""Altair charts from figures, for pages, notebooks and reports alike."""
