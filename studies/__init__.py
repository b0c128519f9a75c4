"""Experiments and benchmarks; each module with a ``main`` is one command."""
