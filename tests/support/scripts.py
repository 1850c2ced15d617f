"""What a reproducer must print."""

import mpmath


def assert_reproduces(outcome, sides):
    """The script exits 0, and prints the sides and the difference that the witness has."""
    code, output = outcome
    assert code == 0
    printed = dict(line.split(":", 1) for line in output.splitlines()[:-1])
    for name in ("left", "right", "difference"):
        expected = mpmath.mpf(getattr(sides, name))
        floor = 0 if name == "difference" and expected else 1e-9
        assert abs(mpmath.mpf(printed[name].strip()) - expected) <= 1e-4 * abs(expected) + floor
