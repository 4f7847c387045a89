"""Downloads, from mirrors on a loopback server."""

import hashlib
import threading
from http.server import BaseHTTPRequestHandler, HTTPServer
from pathlib import Path

import pytest

from brisknet import InputError
from brisknet.data import named, open_dataset

SAMPLE = named.named_folder("mnist-sample", print)


class Mirror(BaseHTTPRequestHandler):
    def do_GET(self):
        _, kind, name = self.path.split("/")
        self.server.requests.append(self.path)
        content = b"<html>Moved</html>" if kind == "page" else (SAMPLE / name).read_bytes()
        self.send_response(404 if kind == "gone" else 200)
        self.send_header("Content-Length", str(len(content)))
        self.end_headers()
        self.wfile.write({"cut": content[:999], "gone": b""}.get(kind, content))

    def log_message(self, *_):
        pass


@pytest.fixture
def mirrors(monkeypatch):
    monkeypatch.setenv("BRISKNET_DATA", "cache")
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    digests = [hashlib.sha256((SAMPLE / name).read_bytes()).hexdigest() for name in named.FILES]
    with HTTPServer(("127.0.0.1", 0), Mirror) as server:
        server.requests = []
        threading.Thread(target=server.serve_forever, args=[0.01]).start()

        def use(*kinds):
            urls = tuple(f"http://127.0.0.1:{server.server_port}/{kind}/" for kind in kinds)
            monkeypatch.setitem(named.DOWNLOADS, "mnist", named.Download(urls, tuple(digests)))
            return server.requests

        yield use
        server.shutdown()


def test_the_second_mirror_serves_and_only_once(mirrors):
    requests = mirrors("gone", "good")
    assert len(open_dataset("mnist").test) == 2_000
    assert len(open_dataset("mnist").train) == 10_000
    assert len(requests) == 8


@pytest.mark.parametrize(
    ("kind", "reason"), [("gone", "404"), ("page", "checksum"), ("cut", "connection failed")]
)
def test_nothing_bad_is_cached(mirrors, kind, reason):
    mirrors(kind)
    with pytest.raises(InputError, match=f"{reason}.*put train-images.* in .*mnist"):
        open_dataset("mnist")
    assert not [path for path in Path("cache").rglob("*") if path.is_file()]


def test_files_put_in_place_need_no_network(mirrors):
    requests = mirrors("gone")
    Path("cache/mnist").mkdir(parents=True)
    for name in named.FILES:
        Path("cache/mnist", name).write_bytes((SAMPLE / name).read_bytes())
    assert len(open_dataset("mnist").test) == 2_000
    assert not requests
