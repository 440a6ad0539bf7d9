"""Activations, losses, and the ops inside layers."""

from .._core.functional import *
