"""The roles that a column can play, and the headers that people give each."""

import re
import unicodedata
from itertools import product


def key(header: object) -> str:
    """A header without its case, spaces or punctuation."""
    return re.sub(r"[\W_]+", "", unicodedata.normalize("NFKC", str(header)).casefold())


def _joined(first: str, second: str) -> list[str]:
    """Each word of one list joined to each of the other, either way round."""
    return [word for a, b in product(first.split(), second.split()) for word in (a + b, b + a)]


_RATIO_WORDS = {
    "OR": "or oddsratio aor adjustedor",
    "RR": "rr riskratio relativerisk adjustedrr",
    "HR": "hr hazardratio ahr adjustedhr",
}
_ANY_RATIO = " ".join(_RATIO_WORDS.values())

RATIOS = {word: code for code, words in _RATIO_WORDS.items() for word in words.split()}

# Headers of effects that are on the analysis scale and say what they measure.
NAMED_EFFECTS = {
    **{word: code for code, words in _RATIO_WORDS.items() for word in _joined("log ln", words)},
    **dict.fromkeys(["md", "wmd", "meandifference"], "MD"),
    **dict.fromkeys(["smd", "hedgesg", "cohensd"], "SMD"),
    **dict.fromkeys(["rd", "riskdifference"], "RD"),
    **dict.fromkeys(["fisherz", "fishersz", "zcor"], "COR"),
}
_NAMED = " ".join(NAMED_EFFECTS)

# Headers that people give to ratios and to their logarithms alike.
VAGUE_EFFECTS = ["estimate", "effectsize", "effect", "es", "effectestimate", "est"]

_SE = "se stderr stderror standarderror"
# Beside a ratio, these do not say on which scale the standard error is.
VAGUE_ERRORS = [*_SE.split(), *_joined(_SE, " ".join(VAGUE_EFFECTS))]
RATIO_ERRORS = _joined(_SE, _ANY_RATIO)

_TREAT = "treat treatment treated trt t e exp experimental intervention int 1 1i"
_CONTROL = "control controls ctrl ctl con cont c placebo comparator 2 2i"
_ARM_WORDS = {
    "events": "events event cases deaths",
    "nonevents": "nonevents noevents noncases",
    "n": "n total size",
    "time": "time persontime personyears py pyears",
    "mean": "mean m",
    "sd": "sd stddev standarddeviation",
    "var": "var variance",
}
# y, r and x go with letters only: R1 and X1 are more often risk-of-bias items or covariates.
_CELLS = {
    "events_treat": ["ai", "x1i", "tpos", *_joined("y r x", "t e treat trt")],
    "time_treat": ["t1i"],
    "time_control": ["t2i"],
    "nonevents_treat": ["bi", "tneg"],
    "events_control": ["ci", "x2i", "cpos", *_joined("y r x", "c control ctrl")],
    "nonevents_control": ["di", "cneg"],
}
# In order of preference.
_LABELS = (
    "study studlab trial name author authoryear nameyear studyname studyid studylabel "
    "studyorsubgroup trialname authors firstauthor metastudylabel label"
)
_INTERVAL = "ci 95 95ci ci95 95pctci cl 95cl limit bound conf confidencelimit"


def _limit(words: str, short: str) -> list[str]:
    return [
        *short.split(),
        *_joined(words, _INTERVAL),
        *_joined(f"{words} {short}", f"{_ANY_RATIO} te estimate"),
        *_joined(short, "95 95ci"),
    ]


SPELLINGS: dict[str, list[str]] = {
    "study": _LABELS.split(),
    "TE": ["te", "yi", "metaes", *VAGUE_EFFECTS, *NAMED_EFFECTS],
    "seTE": ["sei", "metase", *VAGUE_ERRORS, *_joined(_SE, f"te yi {_NAMED}")],
    "variance": ["vi", "v", "var", "variance", *_joined("var variance", f"te yi es {_NAMED}")],
    "ratio": list(RATIOS),
    "exp_seTE": ["expsete"],
    "se_ratio": [],
    "lower": _limit("lower low lo l lb ll start", "lower lcl lci ll lb"),
    "upper": _limit("upper high hi u ub ul end", "upper ucl uci ul ub"),
    "interval": ["ci", "95ci", "ci95", "confidenceinterval", "95confidenceinterval"],
    **{
        f"{quantity}_{arm}": _joined(words, arms) + _CELLS.get(f"{quantity}_{arm}", [])
        for arm, arms in (("treat", _TREAT), ("control", _CONTROL))
        for quantity, words in _ARM_WORDS.items()
    },
    "r": ["r", "ri", "cor", "corr", "correlation"],
    "n": ["n", "ni", "samplesize", "total"],
    "p": ["p", "pi", "pval", "pvalue"],
    "sign": ["sign", "direction"],
    "events": [],
}

# Headers that belong together, whatever else the table holds.
PAIRS = [
    ("te", "sete"),
    ("effectsize", "seeffect"),
    ("yi", "sei"),
    ("yi", "vi"),
    ("metaes", "metase"),
    ("estimate", "se"),
]

KNOWN = frozenset(word for words in SPELLINGS.values() for word in words)

# Columns that stay text even if they look like numbers: 007 is a label, and "-" is a sign.
TEXT = frozenset(SPELLINGS["study"] + SPELLINGS["sign"])
