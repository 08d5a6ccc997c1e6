"""What only PostgreSQL needs: its address, a pool of connections, COPY, and a start for the migrations."""
