"""Results for each rater and each subject."""
