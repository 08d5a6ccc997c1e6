"""What every page changes about Streamlit's own look and behaviour."""

import json

import streamlit as st

from eyetoeye.web.streamlit_internals import SELECTORS

# For WCAG's contrast of 4.5. No dark theme's blue has that both as text and behind a button's white text.
_CONTRAST = f"""<style>
{SELECTORS["caption"]} {{ opacity: 0.75; }}
{SELECTORS["caption"]} code {{ color: inherit; }}
{SELECTORS["sectionTitle"]} {{ opacity: 1 !important; }}
{SELECTORS["accented"]} {{ color: inherit !important; }}
</style>"""
_UNCOVER = """<script>
window.uncover ??= ({ target }) => {
  const { sidebar, pageLink, closeSidebar } = SELECTORS;
  if (matchMedia("(max-width: 767px)").matches && target.closest(`${sidebar} ${pageLink}`)) {
    document.querySelector(closeSidebar)?.click();
  }
};
document.addEventListener("click", window.uncover);
</script>""".replace("SELECTORS", json.dumps(SELECTORS))


def raise_contrast() -> None:
    st.html(_CONTRAST)


def close_sidebar_after_links() -> None:
    """On a phone, the sidebar would go on covering the page that its link has opened."""
    st.sidebar.html(_UNCOVER, unsafe_allow_javascript=True)
