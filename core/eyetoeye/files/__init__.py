"""Reading and writing users' files. Nothing here knows the database."""
