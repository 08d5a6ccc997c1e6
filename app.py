"""The entry for `streamlit run app.py`, and for the `eyetoeye` command."""

import streamlit as st
from starlette.middleware import Middleware

from eyetoeye.web import navigation
from eyetoeye.web.serving import gate, polls, routes, server

app = st.App(
    navigation.main,
    lifespan=server.lifespan,
    routes=routes.routes(),
    middleware=[Middleware(gate.Gate), Middleware(polls.DropEarlyPolls)],
    on_script_error=navigation.show_error,
)
