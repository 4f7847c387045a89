"""The page as a user meets it, in headless Chromium."""

import base64
import shutil
from threading import Thread

import pytest
from playwright.sync_api import expect, sync_playwright

from brisknet.web.app import MOST_BYTES
from brisknet.web.server import listen

FLAGS = ["--disable-gpu", "--disable-quic", "--disable-background-networking", "--disable-sync"]
PHONE = {"viewport": {"width": 375, "height": 740}, "has_touch": True, "is_mobile": True}
SEND_FILE = """([kind, encoded]) => {
    const data = new DataTransfer();
    data.items.add(new File([Uint8Array.from(atob(encoded), (c) => c.charCodeAt(0))], "a.tiff"));
    dispatchEvent(kind === "drop"
        ? new DragEvent(kind, {dataTransfer: data})
        : new ClipboardEvent(kind, {clipboardData: data}));
}"""
expect.set_options(timeout=30_000)


@pytest.fixture(scope="module")
def browser():
    if not (chromium := shutil.which("chromium") or shutil.which("chromium-browser")):
        pytest.skip("Chromium is not on the PATH")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=chromium, args=FLAGS)


@pytest.fixture(scope="module")
def address(app):
    server = listen(app)
    Thread(target=server.serve_forever, args=[0.02], daemon=True).start()
    yield f"http://127.0.0.1:{server.port}/"
    server.shutdown()


@pytest.fixture
def page(request, browser, address):
    """The open page, which must throw nothing, and ask nothing of any other server."""
    with browser.new_context(**getattr(request, "param", {})) as context:
        page, urls, faults = context.new_page(), [], []
        page.on("request", lambda request: urls.append(request.url))
        page.on("pageerror", lambda error: faults.append(error))
        page.on("console", lambda line: "Security Policy" in line.text and faults.append(line))
        page.goto(address)
        yield page
    assert not faults
    assert all(url.startswith((address, "data:")) for url in urls)


def on_screen(page, stroke):
    pad = page.locator("#pad").bounding_box()
    scale = pad["width"] / 800
    # Twice each, so that the pad's smoothing leaves the corners sharp.
    return [{"x": pad["x"] + x * scale, "y": pad["y"] + y * scale} for x, y in stroke for _ in "12"]


def draw(page, *strokes, lift=True):
    for stroke in strokes:
        first, *rest = on_screen(page, stroke)
        page.mouse.move(**first)
        page.mouse.down()
        for point in rest:
            page.mouse.move(**point)
        if lift:
            page.mouse.up()


def choose_file(page, content):
    with page.expect_file_chooser() as chooser:
        page.get_by_role("button", name="Open a photo").click()
    chooser.value.set_files({"name": "picture", "mimeType": "image/tiff", "buffer": content})


def expect_reading(page, text):
    expect(page.locator("#reading")).to_have_text(text)


def test_a_mouse_drawing_is_read_live_and_explained(page, strokes):
    draw(page, strokes[0], lift=False)
    expect_reading(page, "7")
    page.mouse.up()
    draw(page, *strokes[1:])
    expect_reading(page, "742")
    expect(page.locator("#results")).to_have_attribute("aria-busy", "false")
    expect(page.locator("#boxes rect")).to_have_count(3)
    expect(page.locator("#chances .chosen b")).to_have_text("2")

    (four := page.locator("#cells button").nth(1)).click()
    expect(page.locator("#chances .chosen b")).to_have_text("4")
    expect(page.locator("#chances .chosen .share")).to_have_text(four.locator("small").inner_text())
    expect(page.locator("#seen")).to_have_attribute("src", four.locator("img").get_attribute("src"))
    expect(page.locator("#seen")).to_have_js_property("naturalWidth", 28)

    page.get_by_role("button", name="Undo").click()
    expect_reading(page, "74")
    page.get_by_label("Just one digit").check()
    expect(page.locator("#cells button")).to_have_count(1)
    page.get_by_role("button", name="Clear").click()
    expect_reading(page, "Nothing yet")
    expect(page.locator("#ink path, #boxes rect, #cells button")).to_have_count(0)


@pytest.mark.parametrize("page", [PHONE | {"color_scheme": "dark"}], indirect=True)
def test_a_finger_draws_and_does_not_scroll(page, strokes):
    screen = page.context.new_cdp_session(page)
    for stroke in strokes[:3]:
        first, *rest = on_screen(page, stroke[::-1])
        touches = [("Start", [first]), *(("Move", [point]) for point in rest), ("End", [])]
        for kind, points in touches:
            screen.send("Input.dispatchTouchEvent", {"type": f"touch{kind}", "touchPoints": points})
    expect_reading(page, "74")
    assert page.evaluate("[scrollY, document.documentElement.scrollWidth]") == [0, 375]


def test_a_photo_can_be_dropped_pasted_or_chosen(page, photo):
    for kind in "drop", "paste":
        page.evaluate(SEND_FILE, [kind, base64.b64encode(photo).decode()])
        expect_reading(page, "742")
        page.keyboard.press("Escape")
        expect_reading(page, "Nothing yet")
    choose_file(page, photo)
    expect(page.locator("#photo[href^='data:image/jpeg']")).to_be_visible()
    page.locator("#boxes rect").nth(2).click()
    expect(page.locator("#chances .chosen b")).to_have_text("2")


def test_a_bad_file_gets_a_sentence_and_the_drawing_stays(page, strokes, tmp_path):
    draw(page, strokes[0])
    choose_file(page, b"a shopping list")
    expect(page.get_by_role("alert")).to_contain_text("it is not a PNG")
    with (tmp_path / "film.png").open("wb") as film:
        film.truncate(MOST_BYTES + 1)
    page.locator("#file").set_input_files(film.name)
    expect(page.get_by_role("alert")).to_contain_text("larger than 64 MB")
    expect_reading(page, "7")


def test_a_late_answer_does_not_undo_clearing(page, strokes, photo):
    draw(page, strokes[0])
    expect(page.locator("#results")).to_have_attribute("aria-busy", "false")
    held = []
    page.route("**/read*", lambda route: held.append(route))
    choose_file(page, photo)
    while not held:
        page.wait_for_timeout(10)
    page.get_by_role("button", name="Clear").click()
    held[0].continue_()
    expect(page.locator("#results")).to_have_attribute("aria-busy", "false")
    expect_reading(page, "Nothing yet")


def test_a_stopped_server_is_reported(page, strokes):
    page.route("**/read*", lambda route: route.abort())
    draw(page, strokes[0])
    expect(page.get_by_role("alert")).to_contain_text("Is brisknet draw still running?")
