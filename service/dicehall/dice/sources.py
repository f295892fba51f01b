"""Sources of die faces: the operating system, a room's seed, or the caller."""

import os
import struct
from collections.abc import Iterator, Sequence
from hashlib import sha256
from itertools import chain, repeat
from itertools import count as counter
from typing import Protocol

from dicehall.errors import ProblemError

_WORD_RANGE = 1 << 32


class FaceSource(Protocol):
    def draw_faces(self, count: int, sides: int) -> list[int]:
        """The next `count` faces, each from 1 to `sides`."""


class UniformSource:
    """Fair faces from an infinite stream of uniform 32-bit words."""

    def __init__(self, words: Iterator[int]) -> None:
        self._words = words

    def draw_faces(self, count: int, sides: int) -> list[int]:
        # Rejection sampling: words above the last multiple of `sides` would cause modulo bias.
        limit = _WORD_RANGE - _WORD_RANGE % sides
        faces: list[int] = []
        if count:
            for word in self._words:
                if word < limit:
                    faces.append(word % sides + 1)
                    if not (count := count - 1):
                        break
        return faces


def create_random_source() -> UniformSource:
    """Faces from the operating system. It is buffered, so use each source in one thread and process."""
    return UniformSource(chain.from_iterable(memoryview(os.urandom(1024)).cast("I") for _ in counter()))


def create_derived_source(key: bytes) -> UniformSource:
    """Faces that anyone who learns `key` can compute again, as docs/fairness.md specifies."""
    return UniformSource(chain.from_iterable(map(_derive_block, repeat(key), counter())))


def _derive_block(key: bytes, block_index: int) -> tuple[int, ...]:
    return struct.unpack(">8I", sha256(key + block_index.to_bytes(4)).digest())


class SuppliedSource:
    """Faces rolled on a real table or by a VTT, in draw order."""

    def __init__(self, supplied: Sequence[int]) -> None:
        self._supplied = supplied
        self._used_count = 0

    def draw_faces(self, count: int, sides: int) -> list[int]:
        faces = list(self._supplied[self._used_count : self._used_count + count])
        for index, face in enumerate(faces, self._used_count):
            if face > sides:
                raise ProblemError(
                    "impossible-face", f"A d{sides} has no face {face}.", pointer=f"/dice/{index}"
                )
        if len(faces) < count:
            raise ProblemError(
                "too-few-dice",
                f"Too few dice: the next draw is {count}d{sides}, which is {count - len(faces)} short.",
                pointer="/dice",
                needs={"sides": sides, "count": count},
            )
        self._used_count += count
        return faces

    def reject_unused_dice(self) -> None:
        if self._used_count < len(self._supplied):
            raise ProblemError(
                "unused-dice",
                f"The roll used {self._used_count} of the {len(self._supplied)} dice supplied. "
                "Remove the rest, or set allow_unused.",
                pointer=f"/dice/{self._used_count}",
            )
