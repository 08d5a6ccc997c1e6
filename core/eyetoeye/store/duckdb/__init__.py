"""What only DuckDB needs: the file's lock, sharing it over loopback, bulk loading, and migrations."""
