"""Estimates the cost of enumerating a rule.

Only the lowest and highest result of each draw are tried, so a branch that a rule takes only on an
intermediate result is not counted.
"""

from collections.abc import Callable, Iterable, Mapping, Sequence
from math import comb
from typing import Any, NamedTuple

from dicehall.dice.distribution import Distribution
from dicehall.dice.probability.path_search import PathSearch
from dicehall.dice.protocol import (
    ContestRanking,
    Dice,
    DiceExpression,
    HasOutcome,
    HighestWithCount,
    PoolSummary,
    Rank,
)
from dicehall.dice.roller import check_dice_count

# Microseconds, calibrated with `python -m benchmarks.odds`.
_COST_PER_RUN = 6
_COST_PER_RESULT = 1


class Estimate[V](NamedTuple):
    cost: int
    dice: int
    verdicts: list[V]


class _Draw(NamedTuple):
    """An extreme result of a draw, the number of possible results, the cost to list them, and the dice."""

    result: Any
    result_count: int
    cost: int
    dice: int


def estimate_cost[R, V](rule: Callable[[R, Dice], V], request: R) -> Estimate[V]:
    """Microseconds to enumerate `rule`, by its most expensive path. Raises the errors that rolling would."""
    estimator = Estimator()
    cost = dice = 0
    verdicts = []
    for verdict, _, _ in estimator.iterate_paths(rule, request):
        run_count, listing_cost = 1, 0
        for draw in estimator.draws:
            listing_cost += run_count * draw.cost
            run_count *= draw.result_count
        cost = max(cost, listing_cost + run_count * _COST_PER_RUN)
        dice = max(dice, sum(draw.dice for draw in estimator.draws))
        verdicts.append(verdict)
        estimator.draws.clear()
    check_dice_count(dice)
    return Estimate(cost, dice, verdicts)


class Estimator(PathSearch):
    """Implements `Dice` by counting the results that `OutcomeEnumerator` would try."""

    def __init__(self) -> None:
        super().__init__()
        self.draws: list[_Draw] = []

    def roll_total(self, count: int, sides: int) -> int:
        return self._draw_plain(count, count * (sides - 1) + 1, count, count * sides)

    def roll_highest(self, count: int, sides: int) -> int:
        return self._draw_plain(count, sides, 1, sides)

    roll_lowest = roll_highest

    def roll_faces(self, count: int, sides: int, *, keep_lowest: bool = False) -> Sequence[int]:
        return self._draw_plain(count, comb(count + sides - 1, count), (1,) * count, (sides,) * count)

    def roll_pool(self, count: int, sides: int) -> PoolSummary:
        result_count = comb(count + 2, 2) + comb(count + 2, 3) * max(0, sides - 3)
        return self._draw_plain(
            count, result_count, PoolSummary(count, count, 0), PoolSummary(count * sides, 0, count)
        )

    def roll_highest_with_count(self, count: int, sides: int) -> HighestWithCount:
        return self._draw_plain(
            count, sides - 1 + count, HighestWithCount(1, 0), HighestWithCount(sides, count)
        )

    def roll_against(self, target: int, sides: int) -> int:
        return self._draw_plain(1, 3, 1, sides)

    def roll_expression(self, expression: DiceExpression, variables: Mapping[str, int]) -> int:
        self._record_draw(_list_extremes, (0,), 1, expression.estimate_cost(variables), 0)
        return 0

    def roll_each[M, V: HasOutcome](
        self, rule: Callable[[M, Dice], V], members: Sequence[M]
    ) -> tuple[V, ...]:
        group: tuple[V, ...] = self._record_draw(_list_group_extremes, rule, members)
        return group

    def roll_contest[M, V](
        self, rule: Callable[[M, Dice], V], entrants: Sequence[M], rank: Callable[[V], Rank]
    ) -> ContestRanking[V]:
        estimates = [estimate_cost(rule, entrant) for entrant in entrants]
        cost, dice = (
            sum(estimate.cost for estimate in estimates),
            sum(estimate.dice for estimate in estimates),
        )
        # Each entrant's ranks are compared with every other entrant.
        cost += cost * len(entrants) // 100
        return ContestRanking((), self._record_draw(_list_extremes, [(0,)], len(entrants) + 2, cost, dice))

    def _draw_plain[T](self, dice: int, result_count: int, low: T, high: T) -> T:
        result: T = self._record_draw(
            _list_extremes, (low, high), result_count, result_count * _COST_PER_RESULT, dice
        )
        return result

    def _record_draw[*Arguments](
        self, draws: Callable[[*Arguments], Distribution[_Draw]], *arguments: *Arguments
    ) -> Any:
        self.draws.append(draw := self.select_branch(draws, *arguments))
        return draw.result


def _list_extremes(
    extremes: Iterable[object], result_count: int, cost: int, dice: int
) -> Distribution[_Draw]:
    draws = {_Draw(result, result_count, cost, dice): 1 for result in extremes}
    return Distribution(draws, len(draws))


def _list_group_extremes[M, V: HasOutcome](
    rule: Callable[[M, Dice], V], members: Sequence[M]
) -> Distribution[_Draw]:
    estimates = [estimate_cost(rule, member) for member in members]
    examples = {verdict.outcome: verdict for estimate in estimates for verdict in estimate.verdicts}
    size, outcome_count = len(members), len(type(next(iter(examples))))
    group_count = comb(size + outcome_count - 1, size)
    # Each multiset of every smaller size is extended by every outcome.
    extension_cost = comb(size + outcome_count - 1, outcome_count) * outcome_count * (1 + size // 20)
    cost = sum(estimate.cost for estimate in estimates) + extension_cost + group_count * size
    extremes = [(verdict,) * size for verdict in examples.values()]
    return _list_extremes(extremes, group_count, cost, sum(estimate.dice for estimate in estimates))
