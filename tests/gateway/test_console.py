import pytest
from playwright.sync_api import expect, sync_playwright

from tests.support.waiting import eventually, program

MARKUP = "<img src=x onerror=document.title=1>"


@pytest.fixture
def page():
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(
            executable_path=program("chromium"), args=["--disable-background-networking"]
        )
        page = browser.new_page(viewport={"width": 1360, "height": 800}, locale="en-US")
        faults = []
        page.on("pageerror", lambda error: faults.append(error))
        page.on(
            "request",
            lambda request: request.url.startswith(("http://127.0.0.1", "blob:")) or faults.append(request.url),
        )
        expect.set_options(timeout=30_000)
        yield page
        assert faults == []


def test_from_the_empty_state_to_reviewing_by_keyboard(page, embedded, learn):
    up = embedded.start().ready()
    page.goto(up.url)
    expect(page.locator("#empty")).to_contain_text(f"{up.url}/v1/text")
    learn(up)
    expect(page.locator("#flow-version")).to_have_text("1")
    expect(page.locator("#empty")).to_be_hidden()

    page.keyboard.press("/")
    page.keyboard.type("萘")
    expect(page.locator("#words b")).to_have_text(["特比萘芬"])
    expect(page.locator("#words .chart i")).to_have_count(12)
    page.keyboard.press("Escape")
    page.keyboard.press("b")
    eventually(lambda: "特比萘芬" not in up.vocabulary())

    page.fill("#search", "翊")
    page.get_by_role("button", name="Held").click()
    page.locator("#words tr", has_text="邬翊珩").first.get_by_role("button", name="Approve").click()
    eventually(lambda: "邬翊珩" in up.vocabulary())
    with page.expect_download() as download:
        page.get_by_role("button", name="ik", exact=True).click()
    assert "奥密克戎" in download.value.path().read_text(encoding="utf-8")
    page.click("#language")
    expect(page.locator("#views")).to_contain_text("热词")


def test_markup_stays_text_and_offsets_survive_emoji(page, embedded):
    page.goto(embedded.start().ready().url)
    page.fill("#sample", f"👨‍👩‍👧{MARKUP}王芳说，电话13800138000")
    expect(page.locator("#entities")).to_contain_text(f"{MARKUP}王芳PER说")
    expect(page.locator("#redacted")).to_contain_text("[PHONE_1]")
    page.fill("#new-word", MARKUP)
    page.press("#new-word", "Enter")
    expect(page.locator("#words b")).to_have_text([MARKUP])
    assert page.locator("img").count() == 0


def test_it_asks_for_the_token_and_shows_ik_only_the_read_token(page, embedded):
    up = embedded.start(token="full-secret", read_token="read-secret").ready()
    page.goto(up.url)
    page.fill("#token", "full-secret")
    page.press("#token", "Enter")
    expect(page.locator("#ik")).to_have_text(
        f'<entry key="remote_ext_dict">{up.url}/v1/vocab?format=ik&amp;token=read-secret</entry>'
    )
    page.goto(f"{up.url}/docs")
    expect(page.locator("#routes")).to_contain_text("POST /v1/segment")
