import numpy as np
import pandas as pd
import pytest


@pytest.fixture
def example_files(tmp_path, monkeypatch):
    """Work in a folder that holds the files which the manual's examples name."""
    rng = np.random.default_rng(0)
    is_treated = np.arange(40) % 2 == 0
    samples = pd.Index([f"S{i + 1:02}" for i in range(40)], name="sample")
    names = [f"IL{i}" for i in range(1, 7)] + [f"CD{i}" for i in range(1, 7)]
    values = pd.DataFrame(rng.normal(size=(40, 12)), samples, names).round(3)
    values.loc[is_treated, ["IL1", "IL2"]] += 2
    design = {
        "arm": np.where(is_treated, "drug", "placebo"),
        "batch": np.repeat([1, 2], 20),
        "age": rng.integers(40, 80, 40),
    }
    sheet = pd.DataFrame(design, samples)

    monkeypatch.chdir(tmp_path)
    sheet.join(values).to_csv("study.csv")
    sheet[["arm"]].join(values).to_csv("pilot.csv")
    sheet.to_excel("sheet.xlsx")
    values.T.rename_axis("gene").to_csv("matrix.tsv.gz", sep="\t")
    (tmp_path / "sets.gmt").write_text("interleukins\t\tIL1\tIL2\tIL3\nmarkers\t\tCD1\tCD2\tCD3\n")
