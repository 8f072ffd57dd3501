"""The largest input that is read."""

from ..errors import InputError

MAX_STUDIES = 100_000
MAX_BYTES = 200_000_000

# Titles, headers and pooled rows are not studies, so the quick count of a file's rows allows
# for some. The exact count comes later.
MAX_ROWS = MAX_STUDIES + 1_000


def too_many_studies() -> InputError:
    return InputError(
        f"The table has more than {MAX_STUDIES:,} studies, which is the limit. "
        "Split it into one table for each meta-analysis."
    )


def check_size(size: int, what: str = "The file") -> None:
    if size > MAX_BYTES:
        raise InputError(
            f"{what} is larger than the limit of {MAX_BYTES // 1_000_000} MB. "
            "Save only the rows and columns that the analysis needs."
        )
