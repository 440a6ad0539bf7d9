"""Discrete Fourier transforms, with SciPy's names and conventions."""

from ._core.fft import *
