"""Pictures of results. matplotlib is imported on use."""
