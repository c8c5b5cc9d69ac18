"""Read vectors, check that they are sound, and score them: one scorer for every framework."""
