"""A service with a sixth game, whose coin sometimes breaks."""

import sys
from dataclasses import dataclass
from typing import Literal

import uvicorn

from dicehall.api.runtime import logs
from dicehall.app import create_app
from dicehall.engine import Check, Game
from dicehall.registry import GameRegistry, load_built_in_games
from dicehall.settings import load_settings
from dicehall_schemas.checks import CheckRequest


class CoinToss(CheckRequest):
    """Toss a coin, and hope for heads."""

    type: Literal["coin.toss"] = "coin.toss"
    curse: str = ""
    sides: int = 2


@dataclass(frozen=True)
class CoinVerdict:
    outcome: Literal["heads", "tails"]
    success: bool


def toss(request, dice):
    if request.curse:
        raise RuntimeError(request.curse)
    heads = dice.roll_total(1, request.sides) == 2
    return CoinVerdict("heads" if heads else "tails", heads)


TOSS = Check(
    request=CoinToss, verdict=CoinVerdict, rule=toss, summary=lambda _, coin, __: coin.outcome, example={}
)
COIN = Game(id="coin", name="Coin", description="One coin.", checks=(TOSS,))

if __name__ == "__main__":
    app = create_app(load_settings(), GameRegistry([*load_built_in_games(), COIN]))
    uvicorn.run(app, port=int(sys.argv[1]), log_config=logs.build_logging_config("info"))
