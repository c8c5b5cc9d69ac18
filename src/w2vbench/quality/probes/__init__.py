"""Quality on the user's own task: a fixed linear model on the frozen vectors."""
