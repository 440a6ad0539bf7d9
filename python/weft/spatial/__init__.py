"""Distances between points, under scipy.spatial's names."""

from . import distance as distance
