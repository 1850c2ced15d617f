"""What each topic's textbook.py stands on: values, derivatives and solvers in plain SymPy and mpmath.

Reproducers copy their functions from these files, and the tests use them as an oracle. They share nothing with the two
routes, and give no thought to speed. Arrays are SymPy's `Array`, and `x` is a list of coordinates.
"""
