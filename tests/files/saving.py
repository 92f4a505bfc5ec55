"""The ways in which people and programs save one table."""

import csv
import re

import pandas as pd

import discrepant as dc


def saved(folder, content, name="study.csv"):
    """Write text as it is, without translating its line ends."""
    path = folder / name
    path.write_bytes(content if isinstance(content, bytes) else content.encode())
    return path


def read(path, groups="group", **options):
    return dc.read_table(path, groups, quiet=True, **options)


def notes(frame):
    return " ".join(frame.attrs["notes"])


def assert_same_study(frame, expected):
    """The same features, in the same order, with exactly the same values and groups."""
    assert frame.columns.tolist() == expected.columns.tolist()
    assert frame["group"].str.lower().tolist() == expected["group"].tolist()
    assert frame.iloc[:, 1:].to_numpy().tolist() == expected.iloc[:, 1:].to_numpy().tolist()


def r_table(frame, separator=" ", decimal="."):
    """As R's write.table: quoted text, and no heading above the row names."""
    options = {"sep": separator, "quoting": csv.QUOTE_NONNUMERIC, "index_label": False}
    return re.sub(r"(?<=\d)\.(?=\d)", decimal, frame.to_csv(**options))


def below_header(frame, row):
    header, body = frame.to_csv().split("\n", 1)
    return f"{header}\n{row}\n{body}"


def typed_labels(frame):
    styles = [str.lower, str.upper, lambda label: f"{label.title()} "]
    labels = [styles[i % 3](label) for i, label in enumerate(frame["group"])]
    return frame.assign(group=labels).rename(columns={"group": "Group "})


def numbered(frame):
    return frame.set_axis(pd.RangeIndex(1, len(frame) + 1))


AS_TEXT = {
    "plain": lambda f: f.to_csv(),
    "tabs": lambda f: f.to_csv(sep="\t"),
    "bars": lambda f: f.to_csv(sep="|"),
    "no names": lambda f: f.to_csv(index=False),
    "european excel": lambda f: "\ufeff" + f.to_csv(sep=";", decimal=",", lineterminator="\r\n"),
    "quoted decimal commas": lambda f: f.to_csv(decimal=","),
    "declared separator": lambda f: "sep=;\n" + f.to_csv(sep=";"),
    "old mac": lambda f: f.to_csv(lineterminator="\r"),
    "all quoted": lambda f: f.to_csv(quoting=csv.QUOTE_ALL),
    "exponents": lambda f: f.to_csv(float_format="%.6E"),
    "padded": lambda f: f.to_csv().replace(",", " , "),
    "minus signs": lambda f: f.to_csv().replace("-", "−"),
    "no last line end": lambda f: f.to_csv().rstrip(),
    "separators at line ends": lambda f: f.to_csv(lineterminator=",\n"),
    "separators after data only": lambda f: f.to_csv(lineterminator=",\n").replace(",\n", "\n", 1),
    "title": lambda f: "Inflammation panel,,,,,,\n,,,,,,\n" + f.to_csv() + "\n,,,,,,\n \n",
    "metadata": lambda f: "# run 3, lab B\nExported,2021\nUser,7\n\n" + f.to_csv(),
    "banner above names": lambda f: ",,Cytokines,,,Others,\n" + f.to_csv(),
    "units": lambda f: below_header(f, ",,pg/mL,cm,-,mg/L,%"),
    "empty row within": lambda f: below_header(f, ",,,,,,"),
    "totals": lambda f: f.to_csv() + "Total,,1,2,3,4,5\nMean,,1,2,3,4,5\nMeasured in May\n",
    "code fence": lambda f: f"```csv\n{f.to_csv()}```\n",
    "r write.table": r_table,
    "r write.table with tabs": lambda f: r_table(numbered(f), "\t"),
    "r write.table with commas": lambda f: r_table(f, decimal=","),
    "r write.csv": lambda f: '"",' + r_table(numbered(f), ","),
    "pandas index": lambda f: f.reset_index().to_csv(),
    "pandas index twice": lambda f: (
        f.reset_index().rename_axis("Unnamed: 0").reset_index().to_csv()
    ),
    "numeric ids": lambda f: f.set_axis(pd.Index(range(900, 36, -36), name="PatientID")).to_csv(),
    "row counter": lambda f: numbered(f).rename_axis("X").to_csv(),
    "dates and remarks": lambda f: f.assign(day="04.03.2021", remark='ok, "fine"\nso far').to_csv(),
    "labels as typed": lambda f: typed_labels(f).to_csv(),
}
