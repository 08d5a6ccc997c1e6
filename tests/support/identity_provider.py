"""A real OpenID Connect provider on loopback, from the oidc-provider-mock package."""

from contextlib import contextmanager

from oidc_provider_mock import User, run_server_in_thread


@contextmanager
def identity_provider(folder, app_url, claims_by_account):
    """Writes Streamlit's secrets into `folder`. The provider's page has a button for each account."""
    users = [User(sub=account, claims=claims) for account, claims in claims_by_account.items()]
    with run_server_in_thread(require_nonce=True, user_claims=users) as server:
        about = f"http://localhost:{server.server_port}/.well-known/openid-configuration"
        (folder / ".streamlit").mkdir()
        (folder / ".streamlit" / "secrets.toml").write_text(
            f'[auth]\nredirect_uri = "{app_url}/oauth2callback"\ncookie_secret = "{"x" * 40}"\n'
            f'client_id = "app"\nclient_secret = "none"\nserver_metadata_url = "{about}"\n'
        )
        yield
