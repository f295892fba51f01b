"""Seeded generators of expressions in each dialect. Some of their output is invalid."""

from random import Random

from dicehall.errors import ProblemError
from dicehall.notation import parse

VARIABLES = {"level": 2, "str.mod": -1}

# In a pattern, E is an expression, P a pool, M modifiers, G a group's modifiers, N a small number,
# C a condition and S a number of sides. Each dialect lists its choices for them.
SHARED = {
    "N": ["1", "1", "2", "2", "3", "4", "0"],
    "S": ["2", "3", "4", "4", "6"],
    "P": ["NdSM", "2dSM", "3dSM", "dSM", "NdSMM", "2dSMMM", "NdS"],
    "E": ["P", "P", "P", "N", "E+E", "E - E", "-E", "E*N", "(E)", "P[fire]", "E/2"],
}
FUNCTIONS = ["floor(E)", "ceil(E/3)", "round(E/4)", "abs(E)", "E/(E)", "1.5*E", "(E)dS", "Nd(1d2+1)M", "NdFM"]
RANKS = ["", "khN", "klN", "dhN", "dlN", "kN", "dN", "kh"]
DIALECTS = {
    "default": {
        "T": [
            "E",
            "E",
            "E>=N",
            "E<=E",
            "P>=N",
            "P<=NfC",
            "P=N # note",
            "(E)>=N",
            "2x E",
            "E; E>=N",
            "2#P",
            "d20+E adv",
        ],
        "E": [
            *FUNCTIONS,
            *(
                "min(E,E)",
                "max(E,N,E)",
                "mod(E,3)",
                "rem(E,2)",
                "gt(E,E)",
                "trunc(E/2)",
                "@level",
                "@str.mod",
            ),
            *("{E,E}G", "{E,P,N}GG", "pool{P,P}G", "(P>=N)", "(P>=@level f1)", "Nd{0,0,-1,3}M", "PcountLX"),
            *("ternary(E,E,E)", "pow(E,2)", "pow(2,1d3-2)", "2dSuM", "3dSu", "Pmt2", "Pmt2L"),
            *("(P<=(dS))", "3dSkh(d2)", "2dSsd"),
        ],
        "M": [
            *RANKS,
            "!",
            "!C",
            "!!C",
            "!!",
            "!p",
            "!o",
            "roC",
            "rr",
            "rrC",
            "minN",
            "maxN",
            "kL",
            "dL",
            "Y",
        ],
        "Y": [
            "roL",
            "!oL",
            "roCupto1",
            "rrCupto2",
            "!Cupto2",
            "rr1!again",
            "ro!!again",
            "ro{lN}",
            "k{h1,l1}",
        ],
        "G": [*RANKS, "kL", "d{h1,l1}"],
        "X": ["", "dfC", "sfC", "fL"],
        "C": ["N", ">=N", "<=N", "1", ">=4", "<=@level "],
        "L": ["{N}", "{N,N}", "{even}", "{>N}", "{<N,odd}"],
    },
    "roll20": {
        "T": ["E", "E", "/roll E for initiative", "[[E]]"],
        "E": [
            *FUNCTIONS,
            "@{level}",
            "E%3",
            "{E,E}G",
            "{P+P}G",
            "{P+N}G",
            "{P-@{level}}>Nf1",
            "[[E]]dS",
            "Nd0",
            "1d(@{level}-2)",
            "[x] P",
            "P**2",
        ],
        "M": [
            *RANKS,
            "!",
            "!C",
            "!!",
            "!pC",
            "rC",
            "roC",
            "r",
            ">N",
            "<NfC",
            "cs>N",
            "sd",
            ">@{level}",
            "mt",
            "k[[N-1]]",
            ">[[d4]]",
        ],
        "G": [*RANKS, ">N", "<Nf>4", "k1>N"],
        "C": ["N", ">N", "<N", "=N"],
    },
    "foundry": {
        "T": ["E", "E", "/r E # attack"],
        "E": [
            *FUNCTIONS,
            "@str.mod",
            "E%3",
            "max(E,E)",
            "{E,E}G",
            "{E,P,N}G",
            "NdcM",
            "ternary(gte(E,N),E,N)",
            "ceil(N/2)dS",
            "1d(7/2)",
        ],
        "M": [*RANKS, "x", "xC", "xo", "rC", "rrC", "r1=1", "x1>N", "minN", "maxN", "X", "X", "msC"],
        "X": ["csC", "cfC", "csCdf", "csCdfC", "sfC", "even", "odd", "cs", "cf", "cs>@level "],
        "G": [*RANKS, "cs>N", "cf<N"],
        "C": ["N", ">N", "<N", "=N", ">=N", "<=N"],
    },
    "avrae": {
        "T": ["E", "E", "E", "E>E", "E==E", "E<=E!=N"],
        "E": [
            "E//(E)",
            "E%(E)",
            "1.5*E",
            "E/4",
            "(E,E)G",
            "(E,P,N)GG",
            "(E)G",
            "(E,)G",
            "(E<E)",
            "Nd%G",
            "()",
        ],
        "P": ["8dSMM", "4d20MM"],
        "M": ["", "G", "G", "rrN", "rr<N", "roC", "raC", "eC", "miN", "maN", "rrNrrN", "eNeN", "roCroC"],
        "G": ["kC", "pC", "kCkC", ""],
        "C": ["N", "hN", "lN", ">N", "<N"],
    },
}


def generate_text(dialect, random):
    choices = {
        key: SHARED.get(key, []) + DIALECTS[dialect].get(key, []) for key in SHARED | DIALECTS[dialect]
    }

    def expand_pattern(pattern, depth):
        return "".join(
            choose_replacement(letter, depth) if letter in choices else letter for letter in pattern
        )

    def choose_replacement(letter, depth):
        shallow = letter == "E" and depth > 2
        return expand_pattern(random.choice(["P", "N"] if shallow else choices[letter]), depth + 1)

    return expand_pattern("T", 0)


def generate_texts(dialect, count):
    random = Random(dialect)
    return [generate_text(dialect, random) for _ in range(count)]


def generate_expressions(dialect, count):
    """Those of `count` texts that can be rolled with VARIABLES."""
    for text in generate_texts(dialect, count):
        try:
            expression = parse(text, dialect)
            expression.compile_program(VARIABLES)
        except ProblemError:
            continue
        yield text, expression
