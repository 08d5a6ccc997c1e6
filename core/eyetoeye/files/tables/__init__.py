"""Reading any file, DataFrame or iterable as numbered rows of cells. `table.py` is the way in."""
