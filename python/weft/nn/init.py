"""Initialisers, which overwrite a tensor in place."""

from .._core.init import *
