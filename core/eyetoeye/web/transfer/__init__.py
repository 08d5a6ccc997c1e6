"""The parts of the Import and Export pages."""
