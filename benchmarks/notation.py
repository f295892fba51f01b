"""Dice notation beside icepool for odds, and beside d20 for rolls. Every figure is the median CPU time."""

import subprocess
import sys
from collections.abc import Callable, Sequence
from functools import partial
from statistics import median
from time import process_time

from rich import box
from rich.console import Console
from rich.table import Table

from benchmarks.harness import PEERS
from dicehall.dice.roller import DiceRoller
from dicehall.dice.sources import create_random_source
from dicehall.notation import Expression, parse

D20 = PEERS / "d20_roller"
# Each with its icepool equivalent.
ODDS = {
    "100d6": "100 @ icepool.d(6)",
    "100d100": "100 @ icepool.d(100)",
    "20d20kh10": "icepool.d(20).highest(20, 10)",
    "50d10kh25": "icepool.d(10).highest(50, 25)",
}
# d20 and Dicehall parse these identically in the avrae dialect.
ROLLS = ("1d20+5", "2d20kh1+7", "4d6kh3", "8d6", "2d6ro<3[slashing]+1d8[fire]+4", "10d6e6")
# Imports and the grammar are loaded before the clock starts, and nothing else is.
TIMING_SCRIPT = (
    "import time; {prepare}; start = time.process_time(); {statement}; print(time.process_time() - start)"
)

type Timer = Callable[[], float]


def run_timing_command(*command: object, stdin: str = "") -> float:
    return float(
        subprocess.run(
            list(map(str, command)), input=stdin, stdout=subprocess.PIPE, text=True, check=True
        ).stdout
    )


def time_in_new_process(prepare: str, statement: str) -> float:
    return run_timing_command(
        sys.executable, "-c", TIMING_SCRIPT.format(prepare=prepare, statement=statement)
    )


def time_dicehall_rolls(parse_text: Callable[[str, str], Expression], text: str, count: int) -> float:
    source = create_random_source()
    start = process_time()
    for _ in range(count):
        _ = parse_text(text, "avrae").roll(DiceRoller(source)).total
    return (process_time() - start) / count


def time_d20_rolls(mode: str, text: str, count: int) -> float:
    return (
        run_timing_command(D20 / ".venv/bin/python", D20 / "timing.py", mode, stdin=f"{text}\n" * count)
        / count
    )


def print_comparison(
    headers: Sequence[str], rows: Sequence[tuple[str, Timer, Timer]], scale: float, rounds: int
) -> None:
    """The two alternate in every round, so that drift affects both equally."""
    table = Table(*headers, "speedup", box=box.MARKDOWN)
    for name, time_dicehall, peer in rows:
        dicehall_seconds, peer_seconds = map(
            median, zip(*((time_dicehall(), peer()) for _ in range(rounds)), strict=True)
        )
        table.add_row(
            name,
            f"{dicehall_seconds * scale:,.1f}",
            f"{peer_seconds * scale:,.1f}",
            f"{peer_seconds / dicehall_seconds:,.1f}x",
        )
    Console(width=120).print(table)


def main() -> None:
    prepare = "from dicehall.notation import parse; parse('1')"
    odds = [
        (
            text,
            partial(
                time_in_new_process,
                prepare,
                f"parse({text!r}).estimate_cost(); parse({text!r}).compute_distribution()",
            ),
            partial(time_in_new_process, "import icepool", peer),
        )
        for text, peer in ODDS.items()
    ]
    print_comparison(("Odds, cold", "Dicehall ms", "icepool ms"), odds, 1e3, rounds=3)
    parse("1", "avrae")
    for mode, parse_text, count in (("cached", parse, 20_000), ("uncached", Expression, 4_000)):
        rolls = [
            (
                text.replace("[", r"\["),
                partial(time_dicehall_rolls, parse_text, text, count),
                partial(time_d20_rolls, mode, text, count),
            )
            for text in ROLLS
        ]
        print_comparison((f"A roll, parse {mode}", "Dicehall µs", "d20 µs"), rolls, 1e6, rounds=5)


if __name__ == "__main__":
    main()
