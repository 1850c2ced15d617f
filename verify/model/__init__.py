"""The typed tree, statements, evidence and records. The rest of verify stands on these."""
