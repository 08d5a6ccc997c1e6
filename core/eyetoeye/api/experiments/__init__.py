"""Creating experiments, generating their responses, and their results."""
