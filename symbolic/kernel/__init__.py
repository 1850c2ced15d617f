"""The rules of proof. Nothing else makes a theorem."""
