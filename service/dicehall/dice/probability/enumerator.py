"""Computes exact odds by running a rule with every possible result of each draw."""

from collections import defaultdict
from collections.abc import Callable, Hashable, Mapping, Sequence
from enum import StrEnum
from math import lcm, prod

from dicehall.dice.distribution import Distribution
from dicehall.dice.probability import draw_distributions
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


def enumerate_outcomes[R, V, K: Hashable](
    rule: Callable[[R, Dice], V], request: R, key: Callable[[V], K]
) -> tuple[Distribution[K], dict[K, V]]:
    """The distribution of `key` over the rule's verdicts, and one example verdict for each key."""
    examples: dict[K, V] = {}
    # Paths that draw different dice have different denominators.
    weights_by_denominator: dict[int, dict[K, int]] = defaultdict(lambda: defaultdict(int))
    for verdict, weight, denominator in OutcomeEnumerator().iterate_paths(rule, request):
        weights_by_denominator[denominator][verdict_key := key(verdict)] += weight
        examples[verdict_key] = verdict
    common = lcm(*weights_by_denominator)
    weights = dict.fromkeys(examples, 0)
    for denominator, path_weights in weights_by_denominator.items():
        scale = common // denominator
        for verdict_key, weight in path_weights.items():
            weights[verdict_key] += weight * scale
    return Distribution(weights, common), examples


class OutcomeEnumerator(PathSearch):
    """Implements `Dice` by branching at each draw."""

    def roll_total(self, count: int, sides: int) -> int:
        return self.select_branch(draw_distributions.enumerate_totals, count, sides)

    def roll_highest(self, count: int, sides: int) -> int:
        return self.select_branch(draw_distributions.enumerate_highest, count, sides)

    def roll_lowest(self, count: int, sides: int) -> int:
        return self.select_branch(draw_distributions.enumerate_lowest, count, sides)

    def roll_faces(self, count: int, sides: int, *, keep_lowest: bool = False) -> Sequence[int]:
        return self.select_branch(draw_distributions.enumerate_faces, count, sides)

    def roll_pool(self, count: int, sides: int) -> PoolSummary:
        return self.select_branch(draw_distributions.enumerate_pools, count, sides)

    def roll_highest_with_count(self, count: int, sides: int) -> HighestWithCount:
        return self.select_branch(draw_distributions.enumerate_highest_with_count, count, sides)

    def roll_against(self, target: int, sides: int) -> int:
        return self.select_branch(draw_distributions.enumerate_comparisons, target, sides)

    def roll_expression(self, expression: DiceExpression, variables: Mapping[str, int]) -> int:
        return self.select_branch(expression.compute_distribution, variables)

    def roll_each[M, V: HasOutcome](
        self, rule: Callable[[M, Dice], V], members: Sequence[M]
    ) -> tuple[V, ...]:
        return self.select_branch(_enumerate_group_outcomes, rule, members)

    def roll_contest[M, V](
        self, rule: Callable[[M, Dice], V], entrants: Sequence[M], rank: Callable[[V], Rank]
    ) -> ContestRanking[V]:
        return ContestRanking((), self.select_branch(_enumerate_winners, rule, entrants, rank))


def _enumerate_group_outcomes[M, V: HasOutcome](
    rule: Callable[[M, Dice], V], members: Sequence[M]
) -> Distribution[tuple[V, ...]]:
    """The distribution of the multiset of the members' outcomes, as tuples of example verdicts."""
    examples: dict[StrEnum, V] = {}
    groups: dict[tuple[StrEnum, ...], int] = {(): 1}
    denominator = 1
    for member in members:
        outcomes, verdicts = enumerate_outcomes(rule, member, lambda verdict: verdict.outcome)
        examples |= verdicts
        denominator *= outcomes.denominator
        extended: dict[tuple[StrEnum, ...], int] = defaultdict(int)
        for group, group_weight in groups.items():
            for outcome, weight in outcomes.weights.items():
                extended[tuple(sorted((*group, outcome)))] += group_weight * weight
        groups = extended
    return Distribution(
        {tuple(map(examples.__getitem__, group)): group_weight for group, group_weight in groups.items()},
        denominator,
    )


def _enumerate_winners[M, V](
    rule: Callable[[M, Dice], V], entrants: Sequence[M], rank: Callable[[V], Rank]
) -> Distribution[tuple[int, ...]]:
    """The probability of no winner, of each sole winner, and of a tie, which is represented by (0, 1)."""
    distributions = [enumerate_outcomes(rule, entrant, rank)[0] for entrant in entrants]
    weights_by_rank: dict[tuple[int, ...], dict[int, int]] = defaultdict(dict)
    for index, distribution in enumerate(distributions):
        for entrant_rank, weight in distribution.weights.items():
            if entrant_rank is not None:
                weights_by_rank[entrant_rank][index] = weight

    # In ascending order of rank: an entrant wins at a rank if all the others are below it.
    below = [distribution.weights.get(None, 0) for distribution in distributions]
    winners: dict[tuple[int, ...], int] = defaultdict(int, {(): prod(below)})
    for _, rank_weights in sorted(weights_by_rank.items()):
        others = prod(weight for index, weight in enumerate(below) if index not in rank_weights)
        for index, weight in rank_weights.items():
            winners[(index,)] += (
                weight * others * prod(below[other] for other in rank_weights if other != index)
            )
        for index, weight in rank_weights.items():
            below[index] += weight

    denominator = prod(distribution.denominator for distribution in distributions)
    winners[(0, 1)] = denominator - sum(winners.values())
    return Distribution({indexes: weight for indexes, weight in winners.items() if weight}, denominator)
