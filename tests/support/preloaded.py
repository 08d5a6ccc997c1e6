"""What every forked command starts with."""

import inspect
from functools import cache
from importlib import import_module
from pkgutil import walk_packages

from streamlit.components.v2 import manifest_scanner

import eyetoeye
from eyetoeye.garbage import collect_seldom

_LIBRARIES = """aiohttp anyio._backends._asyncio openai.resources pyarrow.parquet pytest rich.progress
    streamlit.runtime.agent.interaction streamlit.web.cli streamlit.web.server.starlette.starlette_server
    uvicorn.protocols.http.auto uvicorn.protocols.websockets.auto websockets.server"""
_OURS = [module.name for module in walk_packages(eyetoeye.__path__, "eyetoeye.")]

collect_seldom()
for name in _LIBRARIES.split() + _OURS:
    if name != "eyetoeye.__main__":
        import_module(name)

# Streamlit reads every installed package's metadata at each start, which is nearly half of what is left.
manifest_scanner.scan_component_manifests = cache(manifest_scanner.scan_component_manifests)
manifest_scanner.scan_component_manifests()
# Its first page looks at the stack, for which `inspect` lists every loaded module once.
inspect.stack()
collect_seldom()
