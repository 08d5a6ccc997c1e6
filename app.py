"""The entry for `streamlit run app.py`, and for the `eyetoeye` command."""

import streamlit as st

from eyetoeye.web import navigation, server

app = st.App(navigation.main, lifespan=server.lifespan, on_script_error=navigation.show_error)
