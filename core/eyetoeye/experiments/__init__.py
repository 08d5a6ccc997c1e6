"""Making the responses to be judged, and checking those whose right answer is known."""
