"""The arguments of R's jarbes, and what each means here. Dots become underscores."""

from collections.abc import Callable, Iterator, Mapping, Set
from dataclasses import dataclass, fields
from typing import Any

from jarbes_py.errors import InputError
from jarbes_py.probability.priors import (
    Beta,
    Gamma,
    GammaPrecision,
    HalfT,
    Logistic,
    Normal,
    Prior,
    Uniform,
)


@dataclass(frozen=True)
class RArgument:
    name: str
    targets: tuple[str, ...]  # Our options. It sets those that the model has.
    family: type[Prior] | None = None  # With `part`, where it is one number of a prior.
    part: str = ""
    type: Any = float
    convert: Callable[[Any], Any] = lambda value: value
    note: str = ""
    only: Any = None  # With no targets, the one value that it takes, which changes nothing.
    needs: frozenset[str] = frozenset()  # With no targets, the options that a model must have.

    def meaning(self, targets: tuple[str, ...]) -> str:
        if not targets:
            return f"Only {self.only!r}, which changes nothing. {self.note}."
        ours = " and ".join(targets)
        what = (
            f"The {self.part} of a {self.family.__name__} {ours}" if self.family else f"Sets {ours}"
        )
        return f"{what}{self.note}."


def _pair(names: str, parameters: str, family: type[Prior], **second: Any) -> list[RArgument]:
    """The two numbers of a prior."""
    targets = tuple(f"prior_{name}" for name in parameters.split())
    one, two = names.split()
    parts = [field.name for field in fields(family)]
    return [
        RArgument(one, targets, family, parts[0]),
        RArgument(two, targets, family, parts[1], **second),
    ]


_SQUARED: dict[str, Any] = {"convert": lambda sd: sd * sd, "note": " is its square, as in R"}
R_ARGUMENTS = [
    *_pair("mean_mu sd_mu", "mu mu_base", Normal),
    *_pair("mean_mu_0 sd_mu_0", "mu mu_base", Normal),
    *_pair("mean_mu_theta sd_mu_theta", "mu mu_base", Normal),
    *_pair("scale_sigma_between df_scale_between", "tau tau_between tau_base sigma", HalfT),
    *_pair("scale_sigma_beta df_scale_beta", "tau_beta", HalfT),
    *_pair("scale_sigma_within df_scale_within", "tau_within", HalfT),
    *_pair("B_lower B_upper", "B", Uniform),
    *_pair("a_0 a_1", "p_bias", Beta),
    *_pair("alpha_0 alpha_1", "alpha", Uniform),
    *_pair("b_0 b_1", "nu", Gamma),
    *_pair("mean_mu_k sd_mu_k", "b", Normal),
    *_pair("g_0 g_1", "sigma_bias", GammaPrecision),
    *_pair("mean_mu_1 sd_mu_1", "mu_1", Logistic, **_SQUARED),
    *_pair("mean_mu_2 sd_mu_2", "mu_2", Logistic, **_SQUARED),
    *_pair("mean_mu_phi sd_mu_phi", "mu_phi", Logistic, **_SQUARED),
    *_pair("mean_Fisher_rho sd_Fisher_rho", "z", Normal),
    RArgument("sigma_1_upper", ("prior_sigma_1",), Uniform, "upper"),
    RArgument("sigma_2_upper", ("prior_sigma_2",), Uniform, "upper"),
    RArgument("sigma_beta_upper", ("prior_sigma_beta",), Uniform, "upper"),
    RArgument("dataIPD", ("data_ipd",), type=object),
    RArgument("x", ("formula", "bias_formula"), type=str | list[str], note=", from column names"),
    RArgument(
        "bilateral_bias",
        ("direction",),
        type=bool,
        convert=lambda both: "both" if both else None,
        note=" to 'both'",
    ),
    RArgument("parallel", (), type=str, only="jags.parallel", note="Use cores= to limit the cores"),
    RArgument("be_quiet", (), type=bool, only=False, note="Use progress= to hide the progress bar"),
    RArgument(
        "re", (), type=str, only="normal", needs=frozenset({"data_ipd"}), note="Use hmr for 'sm'"
    ),
]
# R's defaults that are ours too. R lets them stand where the model has no use for them.
_SHARED_DEFAULTS = {"df": 4, "df_lower": 3, "df_upper": 20, "nu": 0.5, "b_0": 1, "b_1": 2}


def accepted_by(options: Set[str]) -> Iterator[tuple[RArgument, tuple[str, ...]]]:
    """R's arguments that a model with these options takes, each with the options it sets."""
    for argument in R_ARGUMENTS:
        targets = tuple(target for target in argument.targets if target in options)
        if (
            targets
            or not argument.targets
            and argument.needs <= options
            and argument.name not in options
        ):
            yield argument, targets


def _without_shared_defaults(values: Mapping[str, Any]) -> dict[str, Any]:
    def is_default(name: str, value: Any) -> bool:
        return isinstance(value, int | float) and value == _SHARED_DEFAULTS.get(name)

    return {name: value for name, value in values.items() if not is_default(name, value)}


def translate(
    given: Mapping[str, Any],
    options: Mapping[str, Any],
    known: Set[str],
    defaults: Callable[[dict[str, Any]], Mapping[str, Prior]],
) -> dict[str, Any]:
    """Our `options`, plus those that R's `given` arguments set.

    `defaults` gives the priors of the model under some options, to fill in half-given pairs.
    """
    given, options = map(_without_shared_defaults, (given, options))
    result = dict(options)
    parts: dict[tuple[str, type[Prior]], dict[str, Any]] = {}
    setters = {(target, ""): target for target in options}
    for argument, targets in accepted_by(known - given.keys()):
        if argument.name not in given:
            continue
        value = given[argument.name]
        if not targets and value != argument.only:
            raise InputError(f"R's {argument.name}={value!r} has no counterpart. {argument.note}.")
        if argument.family and (isinstance(value, bool | str) or not hasattr(value, "real")):
            raise InputError(f"{argument.name} must be a number, not {value!r}.")
        if "formula" in targets and not isinstance(value, str | list | tuple):
            raise InputError(f"{argument.name} takes the names of columns of the data, not values.")
        if (value := argument.convert(value)) is None:
            continue
        for target in targets:
            if rival := setters.get((target, "")) or setters.get((target, argument.part)):
                raise InputError(f"{argument.name} and {rival} both set {target}. Give only one.")
            setters[target, argument.part] = argument.name
            if argument.family:
                parts.setdefault((target, argument.family), {})[argument.part] = value
            else:
                result[target] = value
    plain = dict(result)
    for (target, family), numbers in parts.items():
        for part in (field.name for field in fields(family) if field.name not in numbers):
            default = defaults(plain).get(target.removeprefix("prior_"))
            if not isinstance(default, family):
                lacking = next(r for r in R_ARGUMENTS if target in r.targets and r.part == part)
                raise InputError(f"Give {lacking.name} too, to complete {target}.")
            numbers[part] = getattr(default, part)
        result[target] = family(**numbers)
    return result
