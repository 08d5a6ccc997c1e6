"""All SQL. Each operation is written once, for DuckDB and PostgreSQL alike."""
