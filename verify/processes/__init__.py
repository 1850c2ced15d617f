"""Worker processes, and the limits on their time and memory."""
