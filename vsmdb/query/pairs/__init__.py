"""Questions about pairs and patterns."""
