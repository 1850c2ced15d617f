"""What only the audit of neural ODEs as Ricci flows needs."""
