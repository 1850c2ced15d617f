"""What only the numeric route needs: minima of a gap in float64, and tests for ill-conditioning."""
