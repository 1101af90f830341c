"""Generates the C, Python, Scala and documentation views of the definitions beside it."""
