"""A report's tables, all on the scale that people report."""

from collections.abc import Iterable

import numpy as np
import pandas as pd

from jarbes_py.report.document import Table
from jarbes_py.spec import Draws, Spec
from jarbes_py.studies import Measure, Studies, get_measure
from jarbes_py.studies.collection import PETO
from jarbes_py.studies.effects import Z_95
from jarbes_py.summary import absolute, kinds, sizes, subgroups, tables
from jarbes_py.summary.convergence import scalars
from jarbes_py.summary.mechanisms import mechanisms
from jarbes_py.support.wording import capital, number, percent, with_interval

_MOST_ROWS = 2000
_LIMITS = ["median", "lower", "upper"]


def interval(limits: Iterable[float], missing: str = "") -> str:
    values = np.array(list(limits), float)
    return missing if np.isnan(values[0]) else with_interval(values, "")


def of_absolute(table: pd.DataFrame, kind: str = "credible") -> Table:
    rows = [
        [
            absolute.people(row["control"]),
            with_interval(row[["treated", "treated_lower", "treated_upper"]], "", absolute.people),
            with_interval(row[["difference", "lower", "upper"]], "", absolute.change),
            absolute.needed_to_treat(row),
        ]
        for _, row in table.iterrows()
    ]
    header = ["Control", "Treated", "Difference", "Number needed to treat"]
    caption = f"People with the event in every 1,000, with 95% {kind} intervals."
    return Table(f"{caption} The control risk is taken as known.", header, rows, text_columns=4)


def of_subgroups(spec: Spec, draws: Draws) -> Table:
    table = subgroups.subgroups(spec, draws, back_transform=spec.measure.is_transformed)
    rows = [
        [
            *(name, f"{row['studies']:,}", interval(row[_LIMITS])),
            interval(row[subgroups.DIFFERENCE], "Reference"),
            "" if np.isnan(row["p_above"]) else percent(row["p_above"]),
        ]
        for name, row in table.iterrows()
    ]
    header = ["Subgroup", "Studies", spec.measure.name, subgroups.contrast(spec.measure)]
    header = [*map(capital, header), "Probability of being higher"]
    caption = f"Each subgroup, and how it differs from {table.index[0]}"
    return Table(f"{caption}, with 95% credible intervals.", header, rows)


def of_mechanisms(spec: Spec, draws: Draws) -> Table:
    table = mechanisms(spec, draws, back_transform=spec.measure.is_transformed)
    rows = [
        [
            kinds.NAMES[kind],
            percent(row["prior"]),
            percent(row["probability"]),
            interval(row[_LIMITS]),
        ]
        for kind, row in table.iterrows()
    ]
    header = ["Explanation", "Probability before", "Probability after", capital(spec.measure.name)]
    caption = "Each explanation's probability before and after seeing the data, and the pooled "
    return Table(f"{caption}effect if it holds, with its 95% credible interval.", header, rows)


def of_refits(table: pd.DataFrame, measure: Measure) -> Table:
    rows = []
    for name, row in table.iterrows():
        failed = isinstance(row["error"], str)
        note = row["error"] if failed else "" if row["converged"] else "Not converged"
        rows.append([name, interval(measure.natural(row[_LIMITS].to_numpy(float))), note])
    header = ["Analysis", capital(measure.name), "Note"]
    caption = "The pooled effect under other assumptions, with 95% credible intervals."
    return _without_empty_columns(Table(caption, header, rows))


def of_studies(studies: Studies, table: pd.DataFrame, is_peto: bool = False) -> Table:
    """`table` is that of a fit's `studies()`, on the analysis scale."""
    measure = get_measure(studies.measure)

    def limits(*columns: np.ndarray) -> list[str]:
        return [interval(row) for row in measure.natural(np.column_stack(columns))]

    hidden, table = len(table) - _MOST_ROWS, table.head(_MOST_ROWS)
    words = {"subgroup": "Subgroup", "rating": "Risk of bias"}
    columns = {"Study": list(table.index)}
    columns |= {words[name]: list(table[name].fillna("")) for name in words if name in table}
    text_columns = len(columns)
    events, people = (sizes.both_arms(studies, quantity) for quantity in ("events", "n"))
    if events is not None and people is not None:
        for arm, some, everyone in zip(("Treated", "Control"), events, people, strict=True):
            columns[arm] = [f"{x:.0f}/{n:.0f}" for x, n in zip(some, everyone, strict=True)]
    y, reach = table["TE"].to_numpy(), Z_95 * table["seTE"].to_numpy()
    columns["As reported"] = [x or "Not estimable" for x in limits(y, y - reach, y + reach)]
    caption = f"Each study's {measure.name} as reported, with its 95% confidence interval"
    if "theta" in table:
        columns["The model's estimate"] = limits(table[["theta", "theta_lower", "theta_upper"]])
        caption += ", and as the model estimates it from all studies, with its credible interval"
    if "weight" in table:
        columns["Weight"] = ["" if np.isnan(x) else f"{x:.1f}%" for x in table["weight"]]
    if "p_biased" in table:
        columns["Probability of outlying bias"] = [
            f"Assumed {anchor}" if anchor else "" if np.isnan(chance) else percent(chance)
            for chance, anchor in zip(table["p_biased"], table["anchor"], strict=True)
        ]
    caption += f". {hidden:,} more are not shown." if hidden > 0 else "."
    if studies.zero_cells and not is_peto and PETO not in studies.notes:
        caption += " To show a study with a zero cell, 0.5 was added to its cells."
    return Table(caption, list(columns), list(zip(*columns.values(), strict=False)), text_columns)


def of_parameters(spec: Spec, draws: Draws) -> Table:
    checks, rows = tables.summary(spec, draws), []
    for name, parameter, values in scalars(spec, draws, tables.listed_parameters(spec)):
        natural, scale = tables.reported(spec.measure, parameter)
        ess, r_hat = checks.loc[name, ["ess_bulk", "r_hat"]]
        meaning = ", ".join(filter(None, [parameter.description, scale]))
        limits = natural(tables.estimate(values.ravel()))
        if np.isnan(ess):
            rows.append([name, meaning, f"{number(limits[0])}, fixed", "", ""])
        else:
            rows.append([name, meaning, interval(limits), f"{ess:,.0f}", f"{r_hat:.3f}"])
    header = ["Parameter", "Meaning", "Median (95% interval)", "Effective draws", "R-hat"]
    return Table("The parameters and their convergence.", header, rows, text_columns=2)


def _without_empty_columns(table: Table) -> Table:
    kept = [column for column in zip(table.header, *table.rows, strict=True) if any(column[1:])]
    header, *rows = zip(*kept, strict=True)
    return Table(table.caption, header, rows, table.text_columns)
