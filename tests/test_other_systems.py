"""What macOS and Windows do differently, as far as it can be shown on any system."""

import socket

import eyetoeye
from eyetoeye.api.base import owned


def test_sharing_a_database_does_not_look_up_the_machines_name(tmp_path, monkeypatch):
    asked = []
    monkeypatch.setattr(socket, "getfqdn", asked.append)
    with owned(eyetoeye.connect(tmp_path / "a.duckdb")):
        assert (tmp_path / "a.duckdb.server").exists()
    assert not asked
