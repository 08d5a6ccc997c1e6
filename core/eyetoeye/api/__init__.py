"""The facade that pages, commands and routes call.

Methods of `Workspace` and `Study` are the public Python API. The plain functions beside them serve only
our own pages and commands. Heavy libraries are imported where they are used, to keep start-up short.
"""
