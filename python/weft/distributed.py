"""Collectives among the processes that mpirun starts."""

from ._core.distributed import Communicator

__all__ = ["Communicator", "world"]

world = Communicator.world
