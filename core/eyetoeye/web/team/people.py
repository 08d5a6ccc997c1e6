"""The Team page's invitations."""

import streamlit as st

from eyetoeye.api.people import people, studies_of
from eyetoeye.api.study import Study
from eyetoeye.api.views import result_views
from eyetoeye.web.serving.site import site
from eyetoeye.web.ui import command, errors_shown, marked, plain, workspace


def show(study: Study) -> None:
    if not site().team:
        st.info("You are working alone, so nobody signs in. To invite people, start the server like this:")
        st.code(command("serve", "--team", "--host", "0.0.0.0"), language=None, wrap_lines=True)
        st.caption("It prints your admin link. The labels that you have given stay yours.")
        return
    _invite(study)
    invited, excluded = people(workspace()), result_views.rater_names(study).excluded
    st.dataframe(
        [
            {
                "Person": marked(person.name, person.name in excluded),
                "Role": person.role,
                "Sign-in": person.standing,
                "Studies": "all" if person.admin else ", ".join(studies_of(workspace(), person)),
            }
            for person in invited
        ],
        hide_index=True,
    )
    others = [p.name for p in invited if not p.revoked and p.name != st.session_state["person"].name]
    with st.container(horizontal=True, vertical_alignment="bottom"):
        name = st.selectbox("End someone's access", others, index=None, placeholder="Their labels stay")
        if st.button("Revoke", disabled=not name) and name:
            workspace().revoke(name)
            st.rerun()


def _invite(study: Study) -> None:
    with st.form(f"invite:{study.name}", clear_on_submit=True):
        name = st.text_input("Name", help="Their labels carry it. A known name gets one more link.")
        email = st.text_input("Email address, to sign in with your organisation") if site().oidc else None
        studies = st.multiselect("Studies to label", workspace().studies(), [study.name])
        admin = st.checkbox("Admin", help="Sees all results and settings, in every study.")
        submitted = st.form_submit_button("Make a personal link", type="primary")
    if submitted:
        with errors_shown():
            personal_link = workspace().invite(name, studies=studies, admin=admin, email=email)
            st.success(f"Send this to {plain(name)} alone. It is shown only once.")
            st.code(personal_link, language=None, wrap_lines=True)
