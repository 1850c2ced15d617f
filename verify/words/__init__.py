"""The words of the claim language, and the two routes that evaluate them."""
