"""Headless Chromium, on pages that are files."""

import contextlib
import os
import shutil

from selenium import webdriver
from selenium.webdriver.chrome.service import Service
from selenium.webdriver.common.action_chains import ActionChains
from selenium.webdriver.common.actions.action_builder import ActionBuilder
from selenium.webdriver.common.actions.interaction import POINTER_TOUCH
from selenium.webdriver.common.actions.pointer_input import PointerInput
from selenium.webdriver.common.by import By

from rig import wait_until

FLAGS = [
    "--headless",
    "--disable-gpu",
    "--disable-quic",
    "--no-first-run",
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-sync",
    "--hide-scrollbars",
    "--host-resolver-rules=MAP * ~NOTFOUND",
]


class Browser:
    def __init__(self, driver):
        self.driver = driver

    def open(self, path, width=1280, height=900, scheme="light"):
        self.emulate("screen", scheme)
        self.resize(width, height)
        self.driver.get(path.as_uri())
        self.settle()
        return self

    def resize(self, width, height):
        size = {"width": width, "height": height, "deviceScaleFactor": 1, "mobile": False}
        self.driver.execute_cdp_cmd("Emulation.setDeviceMetricsOverride", size)

    def settle(self):
        """Charts are drawn a moment after the layout that gives them their width."""
        self.driver.execute_async_script(
            "requestAnimationFrame(() => requestAnimationFrame(() => setTimeout(arguments[0])))"
        )

    def evaluate(self, expression):
        return self.driver.execute_script(f"return {expression}")

    def all(self, selector):
        return self.driver.find_elements(By.CSS_SELECTOR, selector)

    def one(self, selector):
        return wait_until(lambda: self.all(selector), selector, 20)[0]

    def text(self, selector):
        return self.one(selector).get_property("textContent")

    def reach(self, element):
        self.driver.execute_script("arguments[0].scrollIntoView({block: 'center'})", element)
        return ActionChains(self.driver, duration=0).move_to_element(element)

    def press(self, label, within="body"):
        button = self.one(within).find_element(By.XPATH, f".//button[.='{label}']")
        self.reach(button).click().perform()

    def keys(self, *keys):
        """Types them wherever the focus is."""
        ActionChains(self.driver, duration=0).send_keys(*keys).perform()

    def focus(self, selector):
        self.driver.execute_script("arguments[0].focus()", self.one(selector))

    def tap(self, element, across=0):
        self.reach(element)
        finger = ActionBuilder(self.driver, PointerInput(POINTER_TOUCH, "finger"), duration=0)
        finger.pointer_action.move_to(element, across).pointer_down().pointer_up()
        finger.perform()

    def emulate(self, media, scheme):
        features = [{"name": "prefers-color-scheme", "value": scheme}]
        self.driver.execute_cdp_cmd(
            "Emulation.setEmulatedMedia", {"media": media, "features": features}
        )

    def cut_off(self, selector):
        """The text of those that show and reach beyond the window."""
        return self.evaluate(
            f"[...document.querySelectorAll('{selector}')]"
            ".filter(e => e.getBoundingClientRect().right > innerWidth).map(e => e.textContent)"
        )

    def tooltip(self, selector):
        self.reach(self.one(selector)).perform()
        return self.one("#tooltip:not([hidden])").text

    def complaints(self):
        """Script errors, breaches of the page's policy and failed loads since the last call."""
        return [entry["message"] for entry in self.driver.get_log("browser")]


@contextlib.contextmanager
def chromium(profile):
    options = webdriver.ChromeOptions()
    options.binary_location = shutil.which("chromium")
    # Chromium's sandbox does not start for root.
    for flag in [*FLAGS, f"--user-data-dir={profile}", *["--no-sandbox"] * (os.geteuid() == 0)]:
        options.add_argument(flag)
    options.set_capability("goog:loggingPrefs", {"browser": "WARNING"})
    with webdriver.Chrome(service=Service(shutil.which("chromedriver")), options=options) as driver:
        yield Browser(driver)
