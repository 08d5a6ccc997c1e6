"""Where app.py, pages/ and data/ are: inside the package in a wheel, beside core/ in a checkout."""

from pathlib import Path

_PACKAGE = Path(__file__).resolve().parent
ROOT = _PACKAGE / "bundle" if (_PACKAGE / "bundle").is_dir() else _PACKAGE.parents[1]
DATA = ROOT / "data"
PAGES = ROOT / "pages"
