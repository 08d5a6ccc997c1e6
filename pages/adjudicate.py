import streamlit as st

st.title("adjudicate")
