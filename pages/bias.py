import streamlit as st

st.title("bias")
