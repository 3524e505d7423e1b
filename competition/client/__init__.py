"""Podium's client. A site serves this package as `podium_client`, so its imports are all relative."""

from .competitions import Competition, connect
from .errors import PodiumError
from .result import Result

__all__ = ["Competition", "PodiumError", "Result", "connect"]
