"""`eyetoeye` on a busy machine: charts are slow, and the event loop stalls on a page's first poll."""

import runpy
import time

from streamlit.runtime.app_session import AppSession

from eyetoeye.web import figures

_draw, _request_rerun, _stalled = figures.draw, AppSession.request_rerun, set()


def _draw_slowly(*arguments, **options):
    time.sleep(0.5)
    return _draw(*arguments, **options)


def _stall_once(session, request):
    if request and request.is_auto_rerun and session.id not in _stalled:
        _stalled.add(session.id)
        time.sleep(4)
    _request_rerun(session, request)


figures.draw, AppSession.request_rerun = _draw_slowly, _stall_once
runpy.run_module("eyetoeye", run_name="__main__")
