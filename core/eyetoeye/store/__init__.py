"""All SQL. Each operation is written once, and runs in whichever process owns the database file."""
