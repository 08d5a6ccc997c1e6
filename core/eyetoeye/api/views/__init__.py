"""What pages and commands show, beyond the public API."""
