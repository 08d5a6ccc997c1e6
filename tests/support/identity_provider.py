"""The least of an OpenID Connect provider, on loopback. It signs everyone in at once."""

import json
import threading
import time
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import parse_qsl, urlencode, urlsplit

from joserfc import jwt
from joserfc.jwk import RSAKey


@contextmanager
def identity_provider(folder, app_url):
    """Writes Streamlit's secrets into `folder`. Gives the claims of whoever signs in next, to be edited."""
    key = RSAKey.generate_key(2048, {"kid": "test"})
    claims = {"sub": "1", "aud": "app"}

    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            url = urlsplit(self.path)
            if url.path != "/authorize":
                endpoints = {
                    "authorization_endpoint": "authorize",
                    "token_endpoint": "token",
                    "jwks_uri": "keys",
                }
                about = {name: f"{issuer}/{path}" for name, path in endpoints.items()}
                return self.reply(about | {"issuer": issuer, "keys": [key.as_dict(private=False)]})
            query = dict(parse_qsl(url.query))
            claims["nonce"] = query["nonce"]
            self.send_response(302)
            self.send_header("Location", f"{query['redirect_uri']}?{urlencode(query | {'code': '1'})}")
            return self.end_headers()

        def do_POST(self):
            self.rfile.read(int(self.headers["Content-Length"]))
            times = {"iss": issuer, "iat": int(time.time()), "exp": int(time.time()) + 600}
            token = jwt.encode({"alg": "RS256", "kid": "test"}, claims | times, key)
            self.reply({"access_token": "1", "token_type": "Bearer", "id_token": token})

        def reply(self, body):
            self.send_response(200)
            self.end_headers()
            self.wfile.write(json.dumps(body).encode())

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        issuer = f"http://127.0.0.1:{server.server_port}"
        (folder / ".streamlit").mkdir()
        (folder / ".streamlit" / "secrets.toml").write_text(
            f'[auth]\nredirect_uri = "{app_url}/oauth2callback"\ncookie_secret = "{"x" * 40}"\n'
            f'client_id = "app"\nclient_secret = "none"\nserver_metadata_url = "{issuer}/about"\n'
        )
        threading.Thread(target=server.serve_forever, daemon=True).start()
        yield claims
        server.shutdown()
