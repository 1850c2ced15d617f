"""Compiled code for plain chains of layers."""
