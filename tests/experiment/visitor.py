"""A participant in Chromium. Set SCREENSHOTS to a folder to keep a picture of every page."""

import os
from pathlib import Path

from experiment.lab import PATIENCE

LAPTOP = {"viewport": {"width": 1366, "height": 650}}
PHONE = {"viewport": {"width": 360, "height": 700}, "has_touch": True, "is_mobile": True}
_OUT_OF_VIEW = """[...document.querySelectorAll("#game :is(button, .tile)")].filter((element) => {
  const { left, right, top, bottom } = element.getBoundingClientRect();
  const isClipped = element.scrollHeight > element.clientHeight + 1;
  return isClipped || left < 0 || top < 0 || right > innerWidth || bottom > innerHeight;
}).map((element) => element.id)"""


class Visitor:
    def __init__(self, browser, lab, link, device="mouse", language="en", name=""):
        screen = PHONE if device == "touch" else LAPTOP
        context = browser.new_context(**screen, reduced_motion="reduce", ignore_https_errors=True)
        context.set_default_timeout(PATIENCE * 1000)
        self.page, self.device, self.lab, self.language = context.new_page(), device, lab, language
        self.errors, self._name = [], f"{name}{language}-{device}"
        self.page.on("pageerror", lambda error: self.errors.append(error))
        self.page.goto(link)

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.page.context.close()
        assert not self.errors

    def picture(self, name):
        """Nothing may be wider than the window, and all of the task must be in it."""
        if folder := os.environ.get("SCREENSHOTS"):
            path = Path(folder) / f"{self._name}-{name}.png"
            self.page.screenshot(path=path, full_page="round" not in name)
        width = self.page.viewport_size["width"]
        assert self.page.evaluate("document.documentElement.scrollWidth") <= width, name
        assert self.page.evaluate(_OUT_OF_VIEW) == [], name

    def press(self, selector):
        self.settle()
        if self.device == "touch":
            self.page.tap(selector)
        elif self.device == "keyboard":
            self.page.press(selector, "Enter")
        else:
            self.page.click(selector)  # the pointer stays, and must open no box of the next screen

    def settle(self):
        self.page.wait_for_selector(".settling", state="detached")

    def next_page(self, name):
        self.picture(name)
        with self.page.expect_navigation():
            self.press("button.action:not(.quiet):visible")

    def enter(self, with_mistake=False):
        self.next_page("consent")
        self.next_page("instructions")
        right = self.lab.right_answers(self.page.content(), self.language)
        for answers in [[1, *right[1:]], right] if with_mistake else [right]:
            for index, answer in enumerate(answers):
                self.page.check(f"[name=question{index}][value='{answer}']")
            self.next_page("quiz")

    def wait_for(self, view, trial=""):
        self.page.wait_for_selector(f"#game[data-showing={view}][data-trial='{trial}']")

    def begin_round(self, trial):
        """The headings of the notices before it."""
        self.page.wait_for_selector(
            f"#game[data-trial='{trial}']:is([data-showing=choose], [data-showing=notice])"
        )
        headings = []
        if self.page.is_visible("#read"):
            self.settle()
            self.picture(f"notice{trial}")
            headings = self.page.locator("#notices h3").all_inner_texts()
            self.press("#read")
            self.wait_for("choose", trial)
        self.settle()
        return headings

    def look(self, box):
        assert self.page.inner_text(f"#{box}") == ""
        if self.device == "mouse":
            self.page.hover(f"#{box}")
        else:
            self.press(f"#{box}")
        self.page.wait_for_selector(f"#{box}[aria-expanded=true]")
        self.page.evaluate("new Promise((done) => setTimeout(done, 5))")  # a dwell above 0 ms
        return self.page.inner_text(f"#{box}")

    def finish(self):
        self.wait_for("over")
        self.next_page("over")
        self.next_page("survey")
        self.picture("pay")

    def log_in(self):
        self.page.goto(f"{self.lab.url}/login")
        self.page.fill("[name=username]", "admin")
        self.page.fill("[name=password]", self.lab.project.variables()["OTREE_ADMIN_PASSWORD"])
        with self.page.expect_navigation():
            self.page.press("[name=password]", "Enter")
