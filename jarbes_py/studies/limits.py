"""The largest input that is read."""

from jarbes_py.errors import InputError

MAX_STUDIES = 100_000
MAX_BYTES = 200_000_000
MAX_TABLE_COLUMNS = 5_000
MAX_CELLS = 5_000_000


def too_many_studies() -> InputError:
    return InputError(
        f"The table has more than {MAX_STUDIES:,} studies, which is the limit. "
        "Split it into one table for each meta-analysis."
    )


def check_width(columns: int) -> None:
    if columns > MAX_TABLE_COLUMNS:
        raise InputError(
            f"The table has more than {MAX_TABLE_COLUMNS:,} columns, which is the limit. "
            "It needs one row for each study."
        )


def check_cells(cells: int) -> None:
    if cells > MAX_CELLS:
        raise InputError(
            f"A sheet spans more than {MAX_CELLS:,} cells, which is the limit. "
            "Delete any stray cell far from the table, or save the table as CSV."
        )


def check_size(size: int, what: str = "The file") -> None:
    if size > MAX_BYTES:
        raise InputError(
            f"{what} is larger than the limit of {MAX_BYTES // 1_000_000} MB. "
            "Save only the rows and columns that the analysis needs."
        )
