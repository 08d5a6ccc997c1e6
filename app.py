"""The entry for `streamlit run app.py`, and for the `eyetoeye` command."""

import streamlit as st
from starlette.middleware import Middleware

from eyetoeye.web import navigation
from eyetoeye.web.serving import gate, routes, server
from eyetoeye.web.streamlit_internals import CrossedRequests

app = st.App(
    navigation.main,
    lifespan=server.lifespan,
    routes=routes.routes(),
    middleware=[Middleware(gate.Gate), Middleware(CrossedRequests)],
    on_script_error=navigation.show_error,
)
