"""Turning a step written in plain arithmetic into vector machine code, with its adjoint."""

from sociallearn.compiler import functions as functions  # gives Values their arithmetic
