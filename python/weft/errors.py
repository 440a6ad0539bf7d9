"""Weft's errors. Each is also the built-in exception that Python code would expect."""

import builtins

import numpy as np


class Error(Exception):
    """The base of them all. Messages read "[where] what"."""


class InputError(Error):
    """The caller's arguments or files are at fault."""


class ArgumentError(InputError, ValueError):
    """A value is outside what the function accepts."""


class ShapeError(InputError, ValueError):
    """Shapes or axes do not fit together."""


class IndexError(InputError, builtins.IndexError):
    """An index, token id or position is outside its table."""


class NotFoundError(InputError, FileNotFoundError):
    """A file or model does not exist or may not be read."""


class FormatError(InputError, ValueError):
    """A file is malformed, truncated, inconsistent or past a size limit."""


class UnsupportedError(InputError, NotImplementedError):
    """Weft or this device lacks the op, dtype or feature."""


class LinAlgError(InputError, np.linalg.LinAlgError):
    """A matrix is singular, not positive definite or not finite, or a method did not converge."""


class IoError(Error, OSError):
    """The operating system failed a read or a write."""


class NetworkError(Error, ConnectionError):
    """A download failed."""


class CommunicationError(Error, RuntimeError):
    """MPI could not be used, or another rank failed."""


class DeviceError(Error, RuntimeError):
    """There is no such adapter, or the device failed or was lost."""


class OutOfMemoryError(DeviceError, MemoryError):
    """The device has too little memory, or the memory cap was reached."""


class DivergenceError(Error, ArithmeticError):
    """A training run's loss was not finite."""
