"""What every forked command starts with. Only others' code is loaded here."""

from functools import cache
from importlib import import_module

from streamlit.components.v2 import manifest_scanner

_LIBRARIES = """aiohttp altair duckdb jinja2 markdown_it openai.resources pandas pyarrow.parquet pytest
    rich.progress scipy.special starlette.applications streamlit.web.cli typer uvicorn websockets.server"""

for name in _LIBRARIES.split():
    import_module(name)

# Streamlit reads every installed package's metadata at each start, which is nearly half of what is left.
manifest_scanner.scan_component_manifests = cache(manifest_scanner.scan_component_manifests)
manifest_scanner.scan_component_manifests()
