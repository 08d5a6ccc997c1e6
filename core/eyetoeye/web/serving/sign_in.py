"""Exchanging a personal link, or an OpenID Connect identity, for a cookie."""

import json
from http import HTTPStatus
from urllib.parse import urlencode

import streamlit as st
from starlette.requests import Request
from starlette.responses import RedirectResponse, Response

from eyetoeye.api import people
from eyetoeye.web.serving.gate import refusal, why_signed_out
from eyetoeye.web.serving.site import base_path, site
from eyetoeye.web.streamlit_internals import LOGOUT_PATH
from eyetoeye.web.ui import EndOfPage, plain, workspace

_COOKIE_SECONDS = 365 * 24 * 3600


def join(request: Request) -> Response:
    key = request.query_params.get("key", "")
    holder, present = people.holder_of_link(workspace(), key), request.scope["person"]
    if (
        holder
        and site().team
        and present
        and present.admin
        and present.name != holder
        and "switch" not in request.query_params
    ):
        reason = f"You are {present.name}, and this is {holder}'s link. Your labels would count as theirs."
        choices = {
            f"Stay {present.name}": f"{base_path()}/",
            f"Sign in as {holder}": "?" + urlencode({"key": key, "switch": 1}),
        }
        return refusal(request, HTTPStatus.CONFLICT, reason, choices)
    cookie = (people.cookie_for_link if holder else people.cookie_for_ticket)(workspace(), key)
    if not cookie:
        reason = "This link is incomplete or has been revoked. Ask an admin for a new one."
        return refusal(request, HTTPStatus.UNAUTHORIZED, reason)
    response = RedirectResponse(f"{base_path()}/", HTTPStatus.SEE_OTHER, {"Cache-Control": "no-store"})
    set_cookie(request, response, site().cookie_name, cookie, base_path() or "/")
    return response


def set_cookie(request: Request, response: Response, name: str, secret: str, path: str) -> None:
    response.set_cookie(
        name,
        secret,
        max_age=_COOKIE_SECONDS,
        path=path,
        secure=request.url.scheme == "https" or site().url.startswith("https:"),
        httponly=True,
        samesite="lax",
    )


def leave(request: Request) -> Response:
    """Clears a cookie that has been signed out, which a page cannot do."""
    onward = LOGOUT_PATH if "provider" in request.query_params else "/"
    response = RedirectResponse(base_path() + onward, HTTPStatus.SEE_OTHER, {"Cache-Control": "no-store"})
    if not request.scope["person"]:
        response.delete_cookie(site().cookie_name, base_path() or "/")
    return response


def sign_in_page() -> None:
    st.set_page_config(page_title="Sign in")
    st.title("eyetoeye", anchor=False)
    if not (site().oidc and st.user.get("is_logged_in")):
        st.write(why_signed_out(st.context.cookies))
        if site().oidc:
            st.button("Sign in with your organisation", type="primary", on_click=st.login)
        return
    email = str(st.user.get("email") or "").casefold()
    verified = str(st.user.get("email_verified", True)).lower() == "true"
    if verified and (ticket := people.ticket_for_email(workspace(), email)):
        # A page cannot set an HttpOnly cookie, so it sends the browser to `join`.
        _leave_for(f"/join?key={ticket}")
    else:
        st.warning(f"Nobody was invited with the verified address {plain(email)}. Ask an admin.")
        st.button("Use another account", on_click=st.logout)


def sign_out_button(name: str) -> None:
    st.sidebar.caption(f"Signed in as {plain(name)}")
    if st.sidebar.button("Sign out", icon=":material/logout:", type="tertiary"):
        people.sign_out(workspace(), st.context.cookies[site().cookie_name])
        _leave_for("/leave?provider" if site().oidc and st.user.get("is_logged_in") else "/leave")
        raise EndOfPage


def _leave_for(path: str) -> None:
    st.html(
        f"<script>location.replace({json.dumps(base_path() + path)})</script>", unsafe_allow_javascript=True
    )
