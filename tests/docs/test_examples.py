"""Every python, sh and r block of the README and the manual runs, unless marked no-run."""

import shlex
import subprocess
from collections import defaultdict

import matplotlib
import pytest
from click.testing import CliRunner
from markdown_it import MarkdownIt
from matplotlib import pyplot

from discrepant.cli import main
from docs.tooling import ROOT

PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/**/*.md"))]
RUN = "python", "sh", "r"
NOT_RUN = "text", "json", "{eval-rst}", "{toctree}", *(f"{language} no-run" for language in RUN)

pytestmark = pytest.mark.usefixtures("example_files")


def fences(page):
    tokens = MarkdownIt().parse(page.read_text(encoding="utf-8"))
    return [token for token in tokens if token.type == "fence"]


def examples(language):
    """Each page that has blocks in a language, with those blocks."""
    found = defaultdict(list)
    for page in PAGES:
        for block in fences(page):
            if block.info == language:
                found[page].append(block)
    return [
        pytest.param(
            page,
            blocks,
            id=str(page.relative_to(ROOT)),
            marks=[pytest.mark.r] if page.name == "r.md" else [],
        )
        for page, blocks in found.items()
    ]


def test_no_block_escapes_by_a_misspelt_language():
    known = RUN + NOT_RUN
    unknown = [(p.name, b.info) for p in PAGES for b in fences(p) if b.info not in known]
    assert not unknown, f"Start each block with one of {known}."


@pytest.mark.parametrize(("page", "blocks"), examples("python"))
def test_python_examples(page, blocks):
    matplotlib.use("agg")
    namespace = {"__name__": "__main__"}
    try:
        for block in blocks:
            # Padded, so that a traceback gives the page's own line numbers.
            exec(compile("\n" * (block.map[0] + 1) + block.content, page, "exec"), namespace)
    finally:
        pyplot.close("all")


@pytest.mark.parametrize(("page", "blocks"), examples("sh"))
def test_shell_examples(page, blocks):
    lines = "".join(block.content for block in blocks).replace("\\\n", "").splitlines()
    for line in lines:
        command = line.removeprefix("./run ")
        words = shlex.split(command, comments=True)
        if words[:1] == ["discrepant"] and not {"|", ">", "<", "&&"} & set(words):
            # In this process, which saves each command a second or two of imports.
            outcome = CliRunner().invoke(main, words[1:], catch_exceptions=False)
            assert outcome.exit_code == 0, f"{line}\n{outcome.output}"
        else:
            subprocess.run(["bash", "-o", "pipefail", "-c", command], check=True)


@pytest.mark.r
@pytest.mark.parametrize(("page", "blocks"), examples("r"))
def test_r_examples(page, blocks, tmp_path):
    script = tmp_path / "examples.R"
    script.write_text("".join(block.content for block in blocks), encoding="utf-8")
    subprocess.run(["Rscript", script], check=True)
