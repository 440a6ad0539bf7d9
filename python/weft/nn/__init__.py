"""Modules and layers."""

from . import functional, init
from .layers import (
    BatchNorm,
    Conv1d,
    Conv2d,
    Dropout,
    Embedding,
    GroupNorm,
    LayerNorm,
    Linear,
    MultiheadAttention,
    RMSNorm,
    Sequential,
)
from .module import Buffer, Module, Parameter
