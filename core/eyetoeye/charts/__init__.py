"""Altair charts from figures, for pages, notebooks and reports alike.

Give a channel as its class, such as `alt.X("low:Q")`: a bare string takes Altair several milliseconds.
"""
