"""A Chromium that reaches no host, and a reader's hands. It ends with the script that imports it."""

import atexit
import os
import shutil
from typing import Any

from selenium import webdriver
from selenium.webdriver import ActionChains
from selenium.webdriver.common.by import By
from selenium.webdriver.remote.webelement import WebElement

HELPERS = """
const all = (selector, root = document) => Array.from(root.querySelectorAll(selector));
const shown = (selector, root) => all(selector, root).filter((node) => node.checkVisibility());
const texts = (selector, root) => shown(selector, root).map((node) => node.textContent);
"""

options = webdriver.ChromeOptions()
options.binary_location = shutil.which("chromium") or "chromium"
for flag in ["headless", "disable-gpu", "disable-quic", "disable-background-networking", "disable-component-update"]:
    options.add_argument("--" + flag)
options.add_argument("--host-resolver-rules=MAP * ~NOTFOUND")
options.add_argument("--window-size=1280,1700")
if os.geteuid() == 0:
    options.add_argument("--no-sandbox")
options.set_capability("goog:loggingPrefs", {"browser": "ALL"})
browser = webdriver.Chrome(options, webdriver.ChromeService(shutil.which("chromedriver")))
atexit.register(browser.quit)


def ask(script: str, *arguments: object) -> Any:
    return browser.execute_script(HELPERS + script, *arguments)


def find(selector: str) -> WebElement:
    node = browser.find_element(By.CSS_SELECTOR, selector)
    ask("arguments[0].scrollIntoView({block: 'nearest'})", node)
    return node


def mouse() -> ActionChains:
    return ActionChains(browser, duration=0)
