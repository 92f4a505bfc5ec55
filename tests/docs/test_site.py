import inspect
import re

import discrepant as dc
from docs.tooling import ROOT, site


def test_site_builds_is_complete_and_needs_no_network(tmp_path):
    assert site.build(tmp_path) == 0, "Sphinx failed or warned"
    everything = "".join(path.read_text(encoding="utf-8") for path in tmp_path.rglob("*.html"))

    public = [name for name in dc.__all__ if not inspect.ismodule(getattr(dc, name))]
    assert not [name for name in public if f'id="discrepant.{name}"' not in everything]

    loaded = re.findall(r'<(?:script|link|img|iframe)\b[^>]*\b(?:src|href)="([^"]*)"', everything)
    assert loaded
    assert not [address for address in loaded if "//" in address]


def test_readme_links_lead_somewhere_and_name_every_page():
    readme = (ROOT / "README.md").read_text(encoding="utf-8")
    linked = {ROOT / target for target in re.findall(r"\]\((?!http)([^)#]+)", readme)}
    assert not [path for path in linked if not path.exists()]

    pages = {*ROOT.glob("docs/*.md"), *ROOT.glob("docs/methods/*.md"), *ROOT.glob("vignettes/*.md")}
    assert pages <= linked
