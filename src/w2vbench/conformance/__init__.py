"""What every framework must do, shown by real trainings on the planted corpus."""
