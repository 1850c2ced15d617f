"""Jets through a user's torch code."""
