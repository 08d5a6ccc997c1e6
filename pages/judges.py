import streamlit as st

st.title("judges")
