"""``discrepant compare``: how do the groups differ?"""

from typing import Any

import click

from .options import examples, given, nan_policy_option, resamples_option
from .output import Output, output_options
from .source import Source, data_options


@click.command(
    "compare",
    short_help="Say how the groups differ: location, scale, dependence or shape.",
    epilog=examples(
        "discrepant compare study.csv --group diagnosis --strata sex",
        "discrepant compare cells.parquet --group arm --clusters donor --output kinds.json",
    ),
)
@click.option("--alpha", type=float, metavar="LEVEL", help="The level.  [default: 0.05]")
@click.option("--no-kinds", "kinds", flag_value=False, default=None, help="Only the overall test.")
@resamples_option
@nan_policy_option
@output_options
@data_options
def command(source: Source, output: Output, **keywords: Any) -> None:
    """Test whether the groups in FILE differ, and in what way.

    Gives one overall p-value, then a verdict on each kind of difference, with the features that
    contribute most. The features' units do not matter.

    FILE is a CSV, TSV, Excel or Parquet table, or - for standard input.
    """
    import discrepant as dc

    output.show(dc.compare(source.read(), **source.design, **given(keywords)))
