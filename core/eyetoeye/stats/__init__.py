"""Pure functions from tables of labels to figures. docs/statistics.md defines each one."""
