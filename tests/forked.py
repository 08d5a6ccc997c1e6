"""The same `eyetoeye serve`, forked from a process that has loaded the libraries, which saves seconds.

Only others' code is loaded beforehand. The newcomer's journey and the benchmarks start a fresh interpreter.
"""

import multiprocessing
import os
import runpy
import sys

from tests.harness import Server

_LIBRARIES = """aiohttp altair duckdb jinja2 markdown_it openai.resources pandas pyarrow.parquet pytest
    scipy.special starlette.applications streamlit.web.cli typer uvicorn websockets.server"""
_FORKING = multiprocessing.get_context("forkserver")
_FORKING.set_forkserver_preload(_LIBRARIES.split())


class _Command(_FORKING.Process):
    """As much of `subprocess.Popen` as a `Server` needs."""

    def __init__(self, arguments, folder, env, log):
        super().__init__()
        self.arguments, self.folder, self.env, self.log = arguments, folder, env, log

    def run(self):
        os.chdir(self.folder)
        os.environ.clear()
        os.environ.update(self.env)
        with self.log.open("a") as log:
            for stream in (sys.stdout, sys.stderr):
                os.dup2(log.fileno(), stream.fileno())
                stream.reconfigure(line_buffering=True)
        _python, _m, *sys.argv = self.arguments
        runpy.run_module(sys.argv[0], run_name="__main__")

    def poll(self):
        return self.exitcode

    def wait(self):
        self.join()


class ForkedServer(Server):
    def launch(self):
        self.log.touch()
        process = _Command(self.command(), self.db.parent, os.environ | self.env, self.log)
        process.start()
        return process
