"""Mutators, oracles and search strategies, under one driver."""
