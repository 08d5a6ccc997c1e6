"""A study's report: loading its labels, computing it, and its forms."""
