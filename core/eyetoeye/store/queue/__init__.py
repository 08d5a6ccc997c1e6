"""Who labels what next, and saving their answers."""
