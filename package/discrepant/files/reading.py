"""`read_table`: a file, and perhaps its sample sheet, as a frame that the tests take."""

import re
import sys
from collections import Counter
from collections.abc import Iterable
from typing import Any, Literal

import pandas as pd

from ..inputs import InputError, check_choice, check_count, check_flag, listed, plural
from .annotations import DesignColumns
from .assembly import Choices, Parts, assemble
from .atomic import FilePath
from .grid import Format
from .loading import read_grid
from .names import made_distinct, positions_of
from .streams import display_name, input_path

Names = str | Iterable[str] | None

MOST_GROUPS_SHOWN = 8

# What becomes of MARCH1 and SEPT2.
DATE = re.compile(r"\d\d?-(Mar|Sept?|Oct|Dec)|\d{4}-(03|09|10|12)-(0\d|1[0-5])")


def read_table(
    path: FilePath,
    groups: str | None = None,
    *,
    strata: Names = None,
    clusters: Names = None,
    covariates: Names = None,
    samples: FilePath | None = None,
    unmatched: Literal["raise", "omit"] = "raise",
    only: Names = None,
    features: Names = None,
    drop: Names = None,
    id_column: str | None = None,
    merge_labels: bool = True,
    sheet: str | None = None,
    header: int | None = None,
    separator: str | None = None,
    decimal: str | None = None,
    missing: Names = None,
    encoding: str | None = None,
    quiet: bool = False,
) -> pd.DataFrame:
    r"""Read a study from a file, with a row for each sample, and say what was read.

    Parameters
    ----------
    path
        Delimited text (also ``.gz``, ``.bz2``, ``.xz`` or ``.zip``), a workbook, a Parquet file,
        or ``"-"`` for standard input.
    groups, strata, clusters, covariates
        The columns that describe the samples. The frame has them under the names given here,
        whatever their case or spacing in the file. Without ``groups``, it keeps all text columns.
    samples
        A sample sheet that holds those columns. It is matched to the data by the samples' names,
        and the data may have their features in rows or in columns.
    unmatched
        Whether to refuse or leave out samples that the sheet does not list.
    only
        The groups to keep, in the order in which to compare them.
    features, drop
        The features to keep, and the columns or rows to leave out, by name or by a pattern such
        as ``"IL*"``.
    id_column
        The column that names the rows, if the choice should not be left to the reader.
    merge_labels
        Whether labels such as ``Case`` and ``CASE`` are one. Genotypes such as ``AA`` and ``Aa``
        always stay apart.
    sheet, header, separator, decimal
        The worksheet, the header's row counted from 1, the character between cells and the
        decimal mark of ``path``. By default each is found from the file.
    missing
        Marks of a missing value besides ``NA`` and the like, such as ``"-999"``.
    encoding
        The encoding of text files, if it is not UTF-8.
    quiet
        Do not print the notes on standard error.

    Returns
    -------
    DataFrame
        Indexed by sample: the describing columns, then the features as floats.
        ``frame.attrs["notes"]`` says what was read, set aside, skipped or merged.

    Notes
    -----
    Text in a column of numbers is an error, as is a number that could be read in two ways.
    ``docs/files.md`` has the rules.

    Examples
    --------
    >>> import pathlib, tempfile
    >>> with tempfile.TemporaryDirectory() as folder:
    ...     path = pathlib.Path(folder, "panel.csv")
    ...     _ = path.write_text("Panel 3;;\nID;Arm;IL6\n7;drug;1,5\n8;placebo;2,25\n")
    ...     frame = read_table(path, groups="arm", quiet=True)
    >>> frame.to_dict("index")
    {'7': {'arm': 'drug', 'IL6': 1.5}, '8': {'arm': 'placebo', 'IL6': 2.25}}
    """
    check_choice("unmatched", unmatched, ("raise", "omit"))
    if decimal is not None:
        check_choice("decimal", decimal, (".", ","))
    if only is not None and groups is None:
        raise InputError("`only=` picks among the groups, so it needs `groups=`.")
    single = {"groups": groups, "id_column": id_column, "sheet": sheet, "separator": separator}
    for argument, value in {**single, "encoding": encoding}.items():
        if not isinstance(value, str | None) or value == "":
            raise InputError(f"`{argument}=` must be one name or word, not {value!r}.")
    header = None if header is None else check_count("header", header)
    marks = tuple(_names(missing))
    design = DesignColumns(
        groups,
        _names(strata),
        _names(clusters),
        _names(covariates),
        _names(only),
        check_flag("merge_labels", merge_labels),
        decimal,
        marks,
    )
    choices = Choices(design, id_column, _names(features), _names(drop), unmatched == "omit")

    path, asked = input_path(path), [*design.columns, *_names(id_column)]
    sample_sheet, in_sheet = None, []
    if samples is not None:
        # Only the sheet's text is used, so no doubt about its numbers should stop the reading.
        form = Format(asked, groups, decimal=decimal or ".", encoding=encoding)
        sample_sheet = read_grid(input_path(samples), form)
        in_sheet = [name for name in asked if positions_of(name, sample_sheet.names)]
    key = None if sample_sheet else groups
    form = Format(asked, key, sheet, header, separator, decimal, marks, encoding, tuple(in_sheet))
    data = read_grid(path, form)
    parts = assemble(data, sample_sheet, choices)
    notes = [_description(parts, groups, path), *data.notes, *parts.notes]
    frame = _frame(parts, design, notes)
    frame.attrs["notes"] = notes
    if not quiet:
        print(*notes, sep="\n", file=sys.stderr)
    return frame


def _names(value: Any) -> list[str]:
    if value is None:
        return []
    values = [value] if isinstance(value, str) or not isinstance(value, Iterable) else value
    return [str(v).removesuffix(".0") if isinstance(v, float) else str(v) for v in values]


def _description(parts: Parts, groups: str | None, path: str) -> str:
    file = display_name(path)
    if not parts.features or not len(parts.numbers):
        raise InputError(
            f"{file} leaves no {'samples' if parts.features else 'columns of numbers'} to analyse. "
            + " ".join([*parts.notes, "`features=` says which columns or rows to use."])
        )
    samples = plural(len(parts.numbers), "sample")
    if groups:
        counts = parts.annotations[groups].value_counts(sort=False, dropna=False).sort_index()
        counts.index = counts.index.astype(object).fillna("no label")
        sizes = [f"{label}: {count:,}" for label, count in counts.head(MOST_GROUPS_SHOWN).items()]
        samples += f" ({', '.join(sizes + ['...'] * (len(counts) > MOST_GROUPS_SHOWN))})"
    features = plural(len(parts.features), "feature") + " in rows" * parts.features_in_rows
    return f"Read {file}: {samples} and {features} ({listed(parts.features)})."


def _frame(parts: Parts, design: DesignColumns, notes: list[str]) -> pd.DataFrame:
    samples, described = parts.annotations.index, parts.annotations.columns.tolist()
    names = [*described, *parts.features]
    if len(set(names)) < len(names):
        repeated = [name for name, count in Counter(names).items() if count > 1]
        notes.append(f"Numbered the repeats of {listed(repeated)}, as in '{repeated[0]} (2)'.")
        names = made_distinct(names)
    if dated := list(filter(DATE.fullmatch, parts.features)):
        notes.append(
            f"Features named {listed(dated)} may be genes that a spreadsheet took for dates."
        )
    if not (design.clusters or design.strata) and len(samples.array.unique()) < len(samples):
        notes.append(
            f"Samples' names repeat: {listed(samples[samples.duplicated()].unique())}. Rows of "
            "one subject are not independent: give its column as `clusters=`, or as `strata=` if "
            "each subject is in both groups."
        )
    frame = pd.DataFrame(parts.numbers, samples, names[len(described) :], copy=False)
    for position, name in enumerate(described):
        frame.insert(position, name, parts.annotations[name].array, allow_duplicates=True)
    return frame
