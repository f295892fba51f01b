"""The odds of every game's checks at table sizes, which should each take under 50 ms.

    python -m benchmarks.odds

Each row is CPU time with nothing cached: the estimate, the odds and their JSON. The heavy rows show how well
the estimate tracks the work. A cached answer is then timed beside a plain check.
"""

import asyncio
import platform
import sys
from statistics import median
from time import process_time

import orjson
from rich import box
from rich.console import Console
from rich.table import Table

from dicehall.dice.sources import create_random_source
from dicehall.engine.odds import estimate_odds_cost
from dicehall.odds.service import OddsService
from dicehall.odds.worker_pool import serialize_odds
from dicehall.registry import GameRegistry

MAX_MILLISECONDS = 50
CHECKS = GameRegistry().checks


def create_participants(count, field, varied_input, **inputs):
    """Entrants or members who differ in one input."""
    return {field: [inputs | {varied_input: index % 6} for index in range(count)]}


DODGED = CHECKS["wyrdafel.attack"].example
TABLE = [(name, "its example", check.example) for name, check in CHECKS.items()] + [
    (
        "worlds-of-legend.action",
        "3 advantages",
        {"attribute_die": 12, "advantage": 3, "luck": 4, "difficulty": 25},
    ),
    (
        "worlds-of-legend.contest",
        "12 with a d12",
        create_participants(12, "entrants", "modifier", attribute_die=12, advantage=1),
    ),
    ("we-mortal-legends.attack", "a keyword", {"attribute": 18, "keyword": True}),
    (
        "we-mortal-legends.group",
        "12 with keywords",
        create_participants(12, "members", "modifier", attribute=14, keyword=True),
    ),
    ("we-mortal-legends.hit-points", "20 dice", {"hit_dice": 20}),
    ("legion.task", "20 dice", {"attribute": 70, "difficulty": 20}),
    (
        "legion.conflict",
        "12 with 7 dice",
        create_participants(12, "entrants", "modifier", attribute=20, difficulty=7),
    ),
    ("wyrdafel.attack", "dodged, 10d10", DODGED | {"damage": "10d10"}),
    (
        "fallen-empire.group",
        "12 with 7 dice",
        create_participants(12, "members", "modifier", ability=5, detail=2),
    ),
]
HEAVY = [
    ("legion.task", "80 dice", {"attribute": 280, "difficulty": 80}),
    (
        "legion.conflict",
        "12 with 20 dice",
        create_participants(12, "entrants", "modifier", attribute=70, difficulty=20),
    ),
    (
        "worlds-of-legend.contest",
        "100",
        create_participants(100, "entrants", "modifier", attribute_die=12, advantage=8),
    ),
    ("worlds-of-legend.single-die", "d100000", {"sides": 100_000}),
    ("worlds-of-legend.damage", "100d100", {"expression": "100d100", "attribute_die": 4}),
    (
        "we-mortal-legends.group",
        "60",
        create_participants(60, "members", "modifier", attribute=14, keyword=True),
    ),
    ("we-mortal-legends.hit-points", "1,000 dice", {"hit_dice": 1000}),
    ("wyrdafel.attack", "dodged, d50000", DODGED | {"damage": "1d50000"}),
    ("fallen-empire.group", "40", create_participants(40, "members", "modifier", ability=5)),
]


def measure_cpu_ms(work, rounds):
    times = []
    for _ in range(rounds):
        start = process_time()
        work()
        times.append((process_time() - start) * 1000)
    return median(times)


def report_timings(title, queries, rounds):
    """Print a row for each query, and return the longest time."""
    table = Table(title, "inputs", "CPU ms", "estimated ms", box=box.MARKDOWN)
    times = []
    for name, label, body in queries:
        check, request = CHECKS[name], CHECKS[name].request.model_validate(body)
        times.append(
            measure_cpu_ms(
                lambda c=check, r=request: (estimate_odds_cost(c, r), serialize_odds(c, r)), rounds
            )
        )
        table.add_row(name, label, f"{times[-1]:.2f}", f"{estimate_odds_cost(check, request) / 1000:.2f}")
    Console(width=120).print(table)
    return max(times)


def compare_cached_odds_with_check(repeats=20_000):
    check, service, source = CHECKS["legion.task"], OddsService(), create_random_source()
    request = check.request.model_validate(check.example)

    async def request_odds():
        for _ in range(repeats):
            await service.get_serialized_odds(check, request)

    def resolve_checks():
        for _ in range(repeats):
            orjson.dumps(check.resolve(request, source))

    cached, plain = (
        measure_cpu_ms(work, 3) * 1000 / repeats
        for work in (lambda: asyncio.run(request_odds()), resolve_checks)
    )
    print(f"legion.task: cached odds take {cached:.1f} µs, and resolving it {plain:.1f} µs.")


def main():
    print(f"{platform.machine()}, Python {platform.python_version()}")
    slowest = report_timings("At table sizes", TABLE, rounds=5)
    report_timings("Heavy", HEAVY, rounds=1)
    compare_cached_odds_with_check()
    print(f"The slowest at table sizes took {slowest:.1f} ms. The run fails above {MAX_MILLISECONDS} ms.")
    sys.exit(slowest > MAX_MILLISECONDS)


if __name__ == "__main__":
    main()
