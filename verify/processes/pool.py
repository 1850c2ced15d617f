"""Pebble's process pool, with the one internal setting of it that we change."""

from pebble import CONSTS, ProcessExpired, ProcessPool

__all__ = ["ProcessExpired", "ProcessPool"]
CONSTS.sleep_unit = 0.005  # its own 0.1 s is longer than a small suite takes
