"""Normal forms of terms: quotients of polynomials, modulo the axioms of the functions that generate them."""
