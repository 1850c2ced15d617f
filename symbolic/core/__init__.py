"""Terms, their functions and derivatives, conditions on them, and their values in ball arithmetic."""
