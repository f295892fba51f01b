"""Any text gives a result or a typed error, quickly. `make fuzz-notation` runs for ten minutes."""

import gc
import sys
from time import monotonic, process_time

from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from dicehall.dice.roller import DiceRoller
from dicehall.dice.sources import create_derived_source
from dicehall.errors import ProblemError
from dicehall.notation import compile_macro, parse
from tests.support.notation_samples import DIALECTS, VARIABLES, generate_text

CODES = {
    "syntax",
    "ambiguous",
    "endless",
    "limit",
    "divide-by-zero",
    "unknown-variable",
    "unsupported",
    "invalid-answer",
}
# Text variables: valid, partial, nested, cyclic and unbalanced.
TEXTS = {
    "die": "d8",
    "sign": "+",
    "bonus": "+2",
    "sword": "1d8 + @level",
    "outer": "@{sword}*2",
    "loop": "@{loop}",
    "escape": "1)+(2",
    "empty": "",
    "ask": "?{Ask|1}",
    "whisper": "/gmroll",
}
FRAGMENTS = [
    *"0126d+-*/%(){}[],!<>=#@. \n\0fkhlrxep²٣\N{MINUS SIGN}\N{FULLWIDTH DIGIT ONE}\N{KELVIN SIGN}",
    *(
        "1000",
        "999999",
        "9007199254740992",
        "0.001",
        "d1",
        "d1000000",
        "100d100",
        "[[",
        "]]",
        "@level",
        "@{",
        "{}",
    ),
    *(
        "kh",
        "ro",
        "rr",
        "!!",
        "!p",
        "min",
        "max",
        "cs",
        "df",
        "ms",
        "count",
        "upto2",
        "again",
        "pool{",
        "abs(",
    ),
    *(f"@{{{name}}}" for name in TEXTS),
    *("?{", "?{Bonus}", "?{X|1}", "?{Y|a,1|b,@{die}}", "|", "&#125;", ";", "2x", " adv", " foo"),
    *("/br ", "66", "u", "mt", "s", "**", "\\", "'"),
]


def check_rewrites(error, variables):
    """Every suggested rewrite compiles, and then fails only if its dice make it."""
    for rewrite in error.extensions.get("rewrites", ()):
        try:
            compile_macro(rewrite, "default", variables).program.roll(DiceRoller(create_derived_source(b"")))
        except ProblemError as failure:
            if (
                failure.code != "unknown-variable"
                and not compile_macro(rewrite, "default", variables).can_fail
            ):
                raise


@st.composite
def generate_mutation(draw, dialect):
    """A likely expression, with a few spans replaced or repeated."""
    text = generate_text(dialect, draw(st.randoms(use_true_random=True)))
    for _ in range(draw(st.integers(0, 3))):
        start = draw(st.integers(0, len(text)))
        end = start + draw(st.integers(0, 6))
        fragment = draw(
            st.sampled_from(FRAGMENTS) | st.sampled_from([0, 2, 30, 200]).map(text[start:end].__mul__)
        )
        text = text[:start] + fragment + text[draw(st.sampled_from([start, end])) :]
    return text


def generate_inputs(dialect):
    concatenation = st.lists(st.sampled_from(FRAGMENTS), max_size=12).map("".join)
    return st.tuples(
        st.one_of(st.text(), concatenation, *[generate_mutation(dialect).map(str) for _ in range(6)]),
        st.just(dialect),
    )


ANY_INPUT = st.one_of([generate_inputs(dialect) for dialect in DIALECTS])


def check_text(text, dialect):
    """Roll `text` and compute its odds, if they are cheap. Returns the CPU seconds taken before the odds."""
    start, roller, macro = process_time(), DiceRoller(create_derived_source(text.encode())), None
    try:
        macro = compile_macro(text, dialect, VARIABLES | TEXTS)
        expression, numbers = macro.expression, macro.numbers
        try:
            total = macro.program.roll(roller).total
        except ProblemError as error:
            raise macro.locate_error(error) from None
    except ProblemError as error:
        if error.code not in CODES or not 0 <= error.extensions.get("position", 0) <= len(text):
            raise
        assert not roller.dice or macro.can_fail
        seconds = process_time() - start
        check_rewrites(error, VARIABLES | TEXTS)
        return seconds
    assert (
        compile_macro(text, dialect, macro.get_used_variables()).program.statement == macro.program.statement
    )
    assert abs(total) <= 2**53
    # The canonical text of a long expression, or of a large set, may exceed a limit of length.
    if len(expression.text) * len(expression.statement.formulas) < 200:
        assert parse(expression.text) == expression
    seconds = None
    try:
        cost = expression.estimate_cost(numbers)
        seconds = process_time() - start
        if cost < 20_000:
            odds = expression.compute_distribution(numbers)
            assert odds.weights[total] > 0
            assert 0 <= odds.denominator - sum(odds.weights.values()) <= odds.denominator // 10**12
    except ProblemError as error:
        if error.code not in ("unsupported", "odds-too-costly") and not expression.can_fail:
            raise
    return seconds or process_time() - start


def main(minutes):
    times = {}

    @settings(max_examples=2000, deadline=None, database=None, suppress_health_check=list(HealthCheck))
    @given(ANY_INPUT)
    def run_attempt(arguments):
        start = process_time()
        times[arguments] = check_text(*arguments), process_time() - start

    # A pause to collect the fuzzer's own garbage would be charged to whichever text it fell on.
    gc.disable()
    end = monotonic() + 60 * minutes
    while monotonic() < end:
        run_attempt()
        gc.collect()
    print(f"{len(times):,} different texts")
    for index, stage in enumerate(["to roll and estimate", "with the odds"]):
        slowest = max(times, key=lambda arguments: times[arguments][index])
        print(f"Slowest {stage}: {times[slowest][index]:.3f} s for {slowest}")


if __name__ == "__main__":
    main(float(sys.argv[1]) if len(sys.argv) > 1 else 10)
