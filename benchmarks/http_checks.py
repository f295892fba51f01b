"""Checks over HTTP, beside Express, Fastify and FastAPI servers that also count a rate limit on Redis."""

from collections.abc import Iterable, Iterator
from contextlib import suppress
from ipaddress import IPv4Address
from itertools import batched, cycle, islice
from random import Random
from typing import Any

import cyclopts

from benchmarks.harness import PEERS, ComparisonTable, measure_medians, start_benchmark
from benchmarks.wrk import Post, prepare_load
from dicehall.api.routes.batch import MAX_CHECKS
from dicehall.api.routes.checks import get_check_path
from dicehall.dice.sources import create_random_source
from dicehall.engine.check import Check
from dicehall.errors import ProblemError
from dicehall.registry import GameRegistry
from dicehall.validation.validator import RequestValidator
from dicehall_schemas.base import Json

REQUEST_COUNT = 10_000
# At the larger count, no caller is frequent enough for a lease, so each request needs Redis.
CALLER_COUNTS = (1_000, 40_000)
NEW_EXPRESSION_COUNT = 100_000
SMALL_EXPRESSION_COUNT = 150
BCDICE_SYSTEMS = ("Cthulhu7th", "GURPS", "YearZeroEngine", "ShadowRun5")
random = Random(1)


def generate_expression() -> str:
    """Return an attack, a save or some damage, in notation that all the servers read alike."""

    def generate_pool() -> str:
        return f"{random.randint(1, 8)}d{random.choice((4, 6, 8, 10, 12))}"

    dice = random.choice(
        (
            "1d20",
            "2d20kh1",
            "2d20kl1",
            "4d6kh3",
            generate_pool(),
            generate_pool(),
            f"{generate_pool()}+{generate_pool()}",
        )
    )
    return f"{dice}{random.randint(-3, 12):+}"


def generate_mixed_checks() -> Iterator[tuple[Check[Any, Any], Json]]:
    """Yield every check in turn, with its example's numbers varied by up to 2."""
    dice = create_random_source()
    for check, validator in cycle(
        [(check, RequestValidator[Any](check.request)) for check in GameRegistry().checks.values()]
    ):
        body = {
            name: value + random.randint(-2, 2) if type(value) is int else value
            for name, value in check.example.items()
            if name != "dice"
        }
        if "expression" in body:
            body["expression"] = generate_expression()
        with suppress(ProblemError):
            check.resolve(validator.validate_python(body), dice)
            yield check, body


def generate_percentile_checks() -> tuple[Post, Post]:
    """Return a built-in game's percentile check, and BCDice's nearest check."""
    target = random.randint(20, 90)
    body = {"skill": "stealth", "stats": {"agility": random.randint(1, 6)}, "difficulty": target}
    return Post("/v1/wyrdafel/check", body), Post("/v1/Cthulhu7th", {"command": f"CC<={target}"})


def generate_pack_checks() -> tuple[Post, Post]:
    """Return a check of the `mechanics` pack, and BCDice's command for the same rule and inputs."""
    percent, bonus, skill = random.randint(20, 90), random.randint(-1, 1), random.randint(6, 16)
    base, gear, pool = random.randint(2, 5), random.randint(0, 2), random.randint(4, 12)
    name, body, system, command = random.choice(
        (
            ("percentile", {"skill": percent, "bonus": bonus}, "Cthulhu7th", f"CC{bonus}<={percent}"),
            ("roll-under", {"skill": skill}, "GURPS", f"3D6<={skill}"),
            ("six-pool", {"base": base, "skill": 2, "gear": gear}, "YearZeroEngine", f"1MYZ{base}+2+{gear}"),
            ("glitch-pool", {"pool": pool}, "ShadowRun5", f"{pool}B6>=5"),
        )
    )
    return Post(f"/v1/mechanics/{name}", body), Post(f"/v1/{system}", {"command": command})


def create_rolls(expressions: Iterable[str]) -> list[Post]:
    return [Post("/v1/dice/roll", {"expression": expression}) for expression in expressions]


def assign_callers(posts: list[Post], caller_count: int) -> list[Post]:
    """Return `posts`, repeated as needed, each from the next of `caller_count` addresses."""
    return [
        post._replace(headers={"X-Forwarded-For": str(IPv4Address("10.0.0.0") + index % caller_count)})
        for index, post in enumerate(islice(cycle(posts), max(len(posts), caller_count)))
    ]


def main(*, rounds: int = 3, seconds: int = 2) -> None:
    expressions = [generate_expression() for _ in range(REQUEST_COUNT)]
    rolls = create_rolls(expressions)
    common_expressions = list(dict.fromkeys(expressions))[:SMALL_EXPRESSION_COUNT]
    # Far more than any server's cache of parsed expressions holds.
    new_sums = create_rolls(f"{generate_expression()}+{number}" for number in range(NEW_EXPRESSION_COUNT))
    new_products = create_rolls(
        f"({generate_expression()})*2+{number}" for number in range(NEW_EXPRESSION_COUNT)
    )
    mixed = list(islice(generate_mixed_checks(), REQUEST_COUNT))
    singles = [Post(get_check_path(check), body) for check, body in mixed]
    batches = [
        Post("/v1/checks", {"checks": [{"type": check.name} | body for check, body in batch]})
        for batch in batched(mixed, MAX_CHECKS, strict=True)
    ]

    with start_benchmark() as harness:
        python_peer = PEERS / "fastapi_d20"
        uvicorn = python_peer / ".venv/bin/uvicorn", "app:app", "--app-dir", python_peer, "--no-access-log"
        direct, behind_proxy = harness.start_dicehall(), harness.start_dicehall(trusted_proxies="127.0.0.1")
        node_peers = {
            "Express + rpg-dice-roller": harness.start_peer("node", PEERS / "express/server.js"),
            "Fastify + rpg-dice-roller": harness.start_peer("node", PEERS / "fastify/server.js"),
        }
        all_peers = node_peers | {"FastAPI + d20 + slowapi": harness.start_peer(*uvicorn, "--port", "{port}")}
        bcdice = harness.start_peer("node", PEERS / "fastify/server.js", "--bcdice", *BCDICE_SYSTEMS)
        table = ComparisonTable("Checks")

        for title, dicehall, peers, posts in (
            (f"{len(set(expressions)):,} expressions", direct, all_peers, rolls),
            *(
                (f"The same, from {count:,} callers", behind_proxy, node_peers, assign_callers(rolls, count))
                for count in CALLER_COUNTS
            ),
            (f"{SMALL_EXPRESSION_COUNT} expressions", direct, node_peers, create_rolls(common_expressions)),
            ("No expression twice", direct, node_peers, new_sums),
            ("The same, in parentheses and doubled", direct, node_peers, new_products),
        ):
            servers = {"Dicehall": dicehall} | peers
            contenders = {name: prepare_load(server, posts, seconds) for name, server in servers.items()}
            table.add_workload(title, measure_medians(contenders, rounds))
        for title, generate_checks in (
            ("A built-in game's check", generate_percentile_checks),
            ("A pack's checks", generate_pack_checks),
        ):
            own_posts, peer_posts = zip(*(generate_checks() for _ in range(REQUEST_COUNT)), strict=True)
            contenders = {
                "Dicehall": prepare_load(direct, own_posts, seconds),
                "Fastify + BCDice": prepare_load(bcdice, peer_posts, seconds),
            }
            table.add_workload(title, measure_medians(contenders, rounds))
        contenders = {
            f"Dicehall, in batches of {MAX_CHECKS}": prepare_load(direct, batches, seconds, MAX_CHECKS),
            "Dicehall, one in each request": prepare_load(direct, singles, seconds),
        }
        table.add_workload("Checks of all games", measure_medians(contenders, rounds))
        print(table)


if __name__ == "__main__":
    cyclopts.run(main)
