"""Read vectors, check that they are valid, and score them: one scorer for every framework."""
