"""Each estimator as a sequence of models: its grid, its tasks, and what criteria need of it."""
