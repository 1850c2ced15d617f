"""From a statement to what the kernel is asked, and from its answer to a certificate."""
