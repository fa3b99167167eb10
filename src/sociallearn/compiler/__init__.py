"""Turning a step written in plain arithmetic into vector machine code, with its adjoint."""
