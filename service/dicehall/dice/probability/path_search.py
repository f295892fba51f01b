"""Runs a rule once for every path through its draws."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import Any, Self

from dicehall.dice.distribution import Distribution
from dicehall_schemas.checks import DieKind


@dataclass(slots=True)
class _BranchPoint:
    """One draw on the current path. `weight_before / denominator` is the probability of reaching it."""

    remaining: Iterator[tuple[Any, int]]
    result: Any
    weight: int
    weight_before: int
    denominator: int


class PathSearch:
    """A depth-first search. A rule is pure, so running it again with the same results repeats its path."""

    def __init__(self) -> None:
        self._path: list[_BranchPoint] = []
        self._depth = 0

    def label_dice(self, label: str, kind: DieKind = "standard") -> None:
        """Labels do not affect the odds."""

    def iterate_paths[R, V](self, rule: Callable[[R, Self], V], request: R) -> Iterator[tuple[V, int, int]]:
        """Each path's verdict, with its probability as a weight and a denominator."""
        path = self._path
        while True:
            self._depth = 0
            verdict = rule(request, self)
            if path:
                last = path[-1]
                yield verdict, last.weight_before * last.weight, last.denominator
            else:
                yield verdict, 1, 1
            while path and (next_result := next(path[-1].remaining, None)) is None:
                path.pop()
            if not path or next_result is None:
                return
            path[-1].result, path[-1].weight = next_result

    def select_branch[T, *Arguments](
        self, get_distribution: Callable[[*Arguments], Distribution[T]], *arguments: *Arguments
    ) -> T:
        """The result of the next draw on this path. Its distribution is computed on the first visit."""
        path, depth = self._path, self._depth
        self._depth = depth + 1
        if depth == len(path):
            draw = get_distribution(*arguments)
            weight, denominator = (
                (path[-1].weight_before * path[-1].weight, path[-1].denominator) if path else (1, 1)
            )
            remaining = iter(draw.weights.items())
            path.append(_BranchPoint(remaining, *next(remaining), weight, denominator * draw.denominator))
        result: T = path[depth].result
        return result
