import streamlit as st

st.title("team")
