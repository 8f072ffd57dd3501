"""The roles that a column can play, and the headers that people give each."""

import re
import unicodedata
from functools import lru_cache
from itertools import product
from typing import NamedTuple

ARMS = ("treat", "control")


def key(header: object) -> str:
    """A header without its case, spaces or punctuation."""
    return re.sub(r"[\W_]+", "", unicodedata.normalize("NFKC", str(header)).casefold())


def _joined(first: str, second: str) -> list[str]:
    """Each word of one list joined to each of the other, either way round."""
    return [word for a, b in product(first.split(), second.split()) for word in (a + b, b + a)]


_RATIO_WORDS = {
    "OR": "or oddsratio aor adjustedor adjustedoddsratio",
    "RR": "rr riskratio relativerisk adjustedrr",
    "HR": "hr hazardratio ahr adjustedhr adjustedhazardratio",
    "IRR": "irr rateratio incidencerateratio",
}
_ANY_RATIO = " ".join(_RATIO_WORDS.values())

RATIOS = {word: code for code, words in _RATIO_WORDS.items() for word in words.split()}

# Headers of effects that are on the analysis scale and say what they measure.
NAMED_EFFECTS = {
    **{word: code for code, words in _RATIO_WORDS.items() for word in _joined("log ln", words)},
    **dict.fromkeys(["md", "wmd", "meandifference"], "MD"),
    **dict.fromkeys(["smd", "hedgesg", "cohensd", "stdmeandifference"], "SMD"),
    **dict.fromkeys(["standardizedmeandifference", "standardisedmeandifference"], "SMD"),
    **dict.fromkeys(["rd", "riskdifference"], "RD"),
    **dict.fromkeys(["fisherz", "fishersz", "zcor"], "COR"),
}
_NAMED = " ".join(NAMED_EFFECTS)
MEASURES = RATIOS | NAMED_EFFECTS | dict.fromkeys(["petoor", "petooddsratio"], "OR")

# Headers that people give to ratios and to their logarithms alike.
VAGUE_EFFECTS = ["estimate", "effectsize", "effect", "es", "effectestimate", "est"]

_SE = "se stderr stderror standarderror"
# Beside a ratio, these do not say on which scale the standard error is.
VAGUE_ERRORS = [*_SE.split(), *_joined(_SE, " ".join(VAGUE_EFFECTS))]
RATIO_ERRORS = _joined(_SE, _ANY_RATIO)
# Beside O-E, these are its variance, and not the effect's.
LOG_RANK_VARIANCES = ["v", "var", "variance", *_joined("v var variance", "oe ofoe logrank")]

_ARM_NAMES = {
    "treat": "treat treatment treated trt t e exp experimental intervention int 1 1i",
    "control": "control controls ctrl ctl con cont c placebo comparator sham usualcare 2 2i",
}
ARM_OF = {name: arm for arm, names in _ARM_NAMES.items() for name in names.split()}
_QUANTITIES = {
    "events": "events event cases deaths responders",
    "nonevents": "nonevents noevents noncases",
    "time": "time persontime py pyears",
    "mean": "mean m",
    "sd": "sd stddev standarddeviation",
    "se": "se sem",
    "var": "var variance",
    "n": "n total size participants patients",
}
_QUANTITY_OF = {word: name for name, words in _QUANTITIES.items() for word in words.split()}
# y, r and x go with letters only: R1 and X1 are more often risk-of-bias items or covariates.
_CELLS = {
    "events_treat": ["ai", "x1i", "tpos", *_joined("y r x", "t e treat trt")],
    "nonevents_treat": ["bi", "tneg"],
    "time_treat": ["t1i"],
    "events_control": ["ci", "x2i", "cpos", *_joined("y r x", "c control ctrl")],
    "nonevents_control": ["di", "cneg"],
    "time_control": ["t2i"],
}
# In order of preference.
_LABELS = (
    "study studlab trial name author authoryear nameyear studyname studyid studylabel "
    "studyorsubgroup trialname authors firstauthor metastudylabel label"
)
_CORRELATIONS = "r ri cor corr correlation"
_INTERVAL = "ci cl cri limit limits bound conf confidence credible interval"
_SIDES = {
    "lower": ("lower lcl lci ll lb", "low lo l start"),
    "upper": ("upper ucl uci ul ub", "high hi u up end"),
}

SPELLINGS: dict[str, list[str]] = {
    "study": _LABELS.split(),
    "TE": ["te", "yi", "metaes", *VAGUE_EFFECTS, *NAMED_EFFECTS],
    "seTE": ["sei", "metase", *VAGUE_ERRORS, *_joined(_SE, f"te yi {_NAMED}")],
    "variance": ["vi", *LOG_RANK_VARIANCES, *_joined("var variance", f"te yi es {_NAMED}")],
    "ratio": list(RATIOS),
    "exp_seTE": ["expsete"],
    "se_ratio": [],
    **{
        side: [
            *clear.split(),
            *_joined(f"{clear} {short}", f"{_INTERVAL} 95 95ci ci95 {_ANY_RATIO} te estimate"),
        ]
        for side, (clear, short) in _SIDES.items()
    },
    "interval": ["ci", "95ci", "ci95", "confidenceinterval", "95confidenceinterval"],
    "level": ["cilevel", "conflevel", "confidencelevel"],
    "o_minus_e": ["oe", "ome", "ominuse", "observedminusexpected", "logrankoe"],
    **{
        f"{quantity}_{arm}": _joined(words, names) + _CELLS.get(f"{quantity}_{arm}", [])
        for arm, names in _ARM_NAMES.items()
        for quantity, words in _QUANTITIES.items()
    },
    "r": _CORRELATIONS.split(),
    "se_r": [*_SE.split(), *_joined(_SE, _CORRELATIONS)],
    "n": ["n", "ni", "samplesize", "total"],
    "p": ["p", "pi", "pval", "pvalue"],
    "sign": ["sign", "direction"],
    "events": [],
    "arm": [],
}
_ROLES: dict[str, list[str]] = {}
for _role, _spellings in SPELLINGS.items():
    for _spelling in dict.fromkeys(_spellings):
        _ROLES.setdefault(_spelling, []).append(_role)

# Headers that mean this only if all of them are there.
SETS = [
    {"a": "events_treat", "b": "nonevents_treat", "c": "events_control", "d": "nonevents_control"},
    {"ee": "events_treat", "ec": "events_control"},
    {"e1": "events_treat", "e2": "events_control", "n1": "n_treat", "n2": "n_control"},
    {"x1": "events_treat", "x2": "events_control", "t1": "time_treat", "t2": "time_control"},
    {"se": "sd_treat", "sc": "sd_control"},
    {"s1": "sd_treat", "s2": "sd_control", "m1": "mean_treat", "m2": "mean_control"},
]
# Headers that belong together, whatever else the table holds.
PAIRS = [
    ("te", "sete"),
    ("effectsize", "seeffect"),
    ("yi", "sei"),
    ("yi", "vi"),
    ("metaes", "metase"),
    ("estimate", "se"),
]
# Columns that stay text even if they look like numbers: 007 is a label, and "-" is a sign.
TEXT = frozenset(SPELLINGS["study"] + SPELLINGS["sign"])

_PHRASES = {
    "sd": "(standard|std|st) dev(iation)?|stdev|s d",
    "se": "(standard|std) err(or)?( of( the)? mean)?|stderr|s e( m)?",
    "time": "(person|patient) (years?|months?|weeks?|days?|time)( at risk)?|time at risk",
    "n": "sample size|number( of)?|no of|num",
    "nonevents": "(non|no|without) (events?|cases)",
    "usualcare": "(usual|standard( of)?) care",
    "%": "pct|percent(age)?",
}
_FILLERS = {"arm", "group", "of", "in", "the", "with"}
_METHODS = {"m", "h", "iv", "fixed", "random", "with", "and"}
_BRACKETS = re.compile(r"[(\[][^()\[\]]*[)\]]")
_NUMBER = r"\d+(?:[.,]\d+)?"


@lru_cache(maxsize=4096)
def words(header: str) -> tuple[str, ...]:
    """The words and numbers of a header, with one word for each usual phrase."""
    text = unicodedata.normalize("NFKC", str(header)[:200]).replace("CrI", "CI")
    text = re.sub(r"(?<=[a-z])(?=[A-Z])", " ", text).casefold().replace("no. ", "no of ")
    text = " ".join(re.findall(rf"[^\W\d_]+|{_NUMBER}|%", text))
    for word, phrase in _PHRASES.items():
        text = re.sub(rf"\b({phrase})\b", word, text)
    return tuple(text.split())


def spelled_roles(header: str) -> list[str]:
    """The roles for which this is a usual header."""
    roles = _ROLES.get(key(header), [])
    return [] if "o_minus_e" in roles and "/" in header else roles  # O/E is a ratio


def worded_roles(header: str) -> list[str]:
    """The role that a header's words add up to, as in "Lower 90% CI" or "N events, arm 1"."""
    rest = [word for word in words(header) if not _is_level(word)]
    plain = [word for word in rest if word not in _INTERVAL.split()]
    for side, (clear, short) in _SIDES.items():
        marks = f"{clear} {short * (plain != list(words(header)))}".split()
        others = [word for word in plain if word not in marks]
        if others != plain and (not others or _is_effect("".join(others))):
            return [side]
    if rest and not plain:
        return ["interval"]
    group, quantities = arm_words(header)
    if group in ARM_OF and (quantity := main_quantity(quantities)):
        return [f"{quantity}_{ARM_OF[group]}"]
    if not quantities - {"mean"} or stem(header) in VAGUE_ERRORS:
        return [role for role in _ROLES.get(stem(header), []) if role in ("TE", "seTE", "ratio")]
    return []


def is_known(header: str) -> bool:
    return bool(spelled_roles(header) or worded_roles(header) or is_quantity(header))


def is_quantity(header: str) -> bool:
    """Whether a header such as "Events" lacks only its arm."""
    group, quantities = arm_words(header)
    return bool(quantities) and not group


def stem(header: str) -> str:
    """The `key` of an effect's name, without its unit, interval or method: "OR (95% CI)" is or."""
    aside = set(words(" ".join(_BRACKETS.findall(header))))
    is_whole = aside & {"log", "ln"} or (key(header) in _ROLES and aside != {"se"})
    bare = (header if is_whole else _BRACKETS.sub(" ", header)).split("±")[0]
    if key(bare) in _ROLES:
        return key(bare)
    noise = _METHODS.union(_INTERVAL.split())
    return "".join(word for word in words(bare) if not (word in noise or _is_level(word)))


def limited(header: str) -> str:
    """The effect that a limit's header names, if any: "HR lower 95% CI" gives hr."""
    sides = " ".join(part for side in _SIDES.values() for part in side).split()
    return stem(" ".join(word for word in words(header) if word not in sides))


class ArmWords(NamedTuple):
    group: str
    quantities: frozenset[str]


def arm_words(header: str) -> ArmWords:
    """What a header counts or measures, and its other words, which may name an arm."""

    def without_unit(bracket: re.Match[str]) -> str:
        telling = (*_QUANTITY_OF, *ARM_OF, "%", "per", "log", "ln", "iqr", "range", "ci")
        return bracket[0] if set(words(bracket[0])).intersection(telling) - {"m", "2"} else " "

    found = [w for w in words(_BRACKETS.sub(without_unit, header)) if w not in {*_FILLERS, "%"}]
    return ArmWords(
        " ".join(word for word in found if word not in _QUANTITY_OF),
        frozenset(_QUANTITY_OF[word] for word in found if word in _QUANTITY_OF),
    )


def main_quantity(quantities: frozenset[str]) -> str | None:
    """In "total events" or "N events", n only says that the rest is counted."""
    rest = quantities - {"n"} if quantities & {"events", "nonevents", "time"} else quantities
    return next(iter(rest)) if len(rest) == 1 else None


def level(header: str) -> float | None:
    """The percentage in an interval's header. A bare 90 may be days, unless all else is known."""
    found = words(header)
    is_limit = {*spelled_roles(header), *worded_roles(header)} & {"lower", "upper", "interval"}
    for word, following in zip(found, (*found[1:], ""), strict=False):
        if word[0].isdecimal() and (following == "%" or (is_limit and _is_level(word))):
            return float(word.replace(",", "."))
    return None


def _is_level(word: str) -> bool:
    return word == "%" or bool(re.fullmatch(r"[5-9]\d([.,]\d+)?|[02][.,]5|5|10", word))


def _is_effect(name: str) -> bool:
    return bool({"TE", "ratio", "r"}.intersection(_ROLES.get(name, [])))
