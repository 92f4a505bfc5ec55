"""What runs the vignettes and the examples, and builds the manual."""

from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
