"""The one client for chat and embeddings: retries, limits and cost."""
