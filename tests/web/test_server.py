import base64
import io
import socket
import sys
import webbrowser
from queue import Queue
from urllib.request import ProxyHandler, build_opener

import numpy as np
import pytest
from PIL import Image
from werkzeug.serving import BaseWSGIServer

import brisknet
from brisknet.cli.app import run
from brisknet.web.app import MOST_BYTES, create_app
from brisknet.web.server import listen


def decoded(url):
    return Image.open(io.BytesIO(base64.b64decode(url.partition(",")[2])))


def test_the_answer_is_the_reading_of_read_digits(app, photo):
    answer = app.test_client().post("/read?preview", data=photo).json
    reading = brisknet.read_digits(photo)
    assert answer["lines"] == reading.lines == ["742"]
    assert tuple(answer["size"]) == decoded(answer["preview"]).size == (800, 600)
    for found, digit in zip(answer["digits"], reading.digits, strict=True):
        assert (found["digit"], tuple(found["box"])) == (digit.digit, digit.box)
        np.testing.assert_array_equal(found["probabilities"], digit.probabilities)
        np.testing.assert_array_equal(decoded(found["cell"]), digit.cell)


def test_a_users_model_names_the_digits(photo):
    sample = brisknet.data.open_dataset("mnist-sample").train
    one_too_high = brisknet.train(sample.images, (sample.labels + 1) % 10, epochs=2, hidden=64)
    answer = create_app(one_too_high).test_client().post("/read", data=photo).json
    assert answer["lines"] == brisknet.read_digits(photo, model=one_too_high).lines != ["742"]


@pytest.mark.parametrize(
    ("headers", "status"),
    [
        ({"Host": "localhost:8000", "Origin": "http://localhost:8000"}, 200),
        ({"Host": "127.0.0.1:8000"}, 200),
        ({"Host": "other.test:8000", "Origin": "http://other.test:8000"}, 400),
        ({"Host": "localhost.other.test"}, 400),
        ({"Host": "localhost:8000", "Origin": "http://other.test"}, 403),
        ({"Host": "localhost:8000", "Origin": "http://localhost:8001"}, 403),
        ({"Host": "localhost:8000", "Origin": "null"}, 403),
    ],
)
def test_only_its_own_host_and_origin_are_served(app, photo, headers, status):
    client = app.test_client()  # It calls the app directly, and opens no socket.
    assert client.post("/read", data=photo, headers=headers).status_code == status
    assert client.get("/", headers=headers).status_code == status
    with client.get("/static/draw.js", headers=headers) as response:
        assert response.status_code == status
        assert response.headers["Content-Security-Policy"].startswith("default-src 'self';")


def test_a_huge_upload_is_refused_unread(app):
    body = io.BytesIO(b"x")
    declared = {"CONTENT_LENGTH": str(MOST_BYTES + 1)}
    response = app.test_client().post("/read", input_stream=body, environ_overrides=declared)
    assert (response.status_code, body.tell()) == (413, 0)
    assert "larger than 64 MB" in response.json["error"]


@pytest.mark.parametrize("length", [0, 5, 2000])
def test_a_cut_off_picture_gets_a_sentence(app, photo, length):
    response = app.test_client().post("/read", data=photo[:length])
    assert response.status_code == 400
    assert response.json["error"].startswith("Cannot read the picture")


def test_it_listens_on_loopback_only(app):
    with listen(app) as server:
        assert server.socket.getsockname() == ("127.0.0.1", server.port)


def test_the_command_opens_the_page_and_serves_it_until_ctrl_c(monkeypatch, capsys):
    pages = Queue()
    fetch = build_opener(ProxyHandler({})).open
    monkeypatch.setattr(webbrowser, "open", lambda url: pages.put((url, fetch(url).read())))

    def interrupt_once_served(_):
        if not pages.empty():
            raise KeyboardInterrupt

    monkeypatch.setattr(BaseWSGIServer, "service_actions", interrupt_once_served)
    assert run(["draw"]) == 130
    url, page = pages.get()
    assert capsys.readouterr().out == f"{url}\n"
    assert b"Drawing pad" in page


def test_a_port_in_use_gets_a_sentence(capsys):
    with socket.create_server(("127.0.0.1", 0)) as taken:
        assert run(["draw", "--no-browser", "--port", str(taken.getsockname()[1])]) == 1
    assert "in use" in capsys.readouterr().err


def test_a_model_of_other_pictures_is_refused_at_the_start(tmp_path, capsys):
    pictures = np.random.default_rng(0).integers(0, 256, (20, 8, 8))
    brisknet.train(pictures, np.arange(20) % 10, epochs=1).save(path := tmp_path / "m.safetensors")
    assert run(["draw", "--no-browser", "--model", str(path)]) == 1
    assert "28 x 28" in capsys.readouterr().err


def test_without_flask_it_says_what_to_install(monkeypatch, capsys):
    monkeypatch.setitem(sys.modules, "flask", None)
    assert run(["draw"]) == 1
    assert 'pip install ".[draw]"' in capsys.readouterr().err
