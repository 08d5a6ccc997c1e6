"""A table's rows as items and labels: `readers.py` settles what the columns mean, `entries.py` reads."""
