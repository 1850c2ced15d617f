"""The search for proofs. A tactic applies the kernel's rules, or gives up."""
