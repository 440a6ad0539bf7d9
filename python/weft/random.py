"""Random tensors. Each device has its own stream, and a seed gives the same one on all."""

from ._core.random import *
