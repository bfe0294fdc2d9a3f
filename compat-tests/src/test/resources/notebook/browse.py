"""browse.py PAGE...: opens reports in Chromium, saves screenshots beside them, and prints facts as JSON."""

import json
import os
import shutil
import sys
from pathlib import Path

from selenium import webdriver
from selenium.webdriver.common.by import By

FACTS = """
const all = (selector) => Array.from(document.querySelectorAll(selector));
return {
  background: getComputedStyle(document.body).backgroundColor,
  charts: all("svg").length,
  stoppedCurves: all("#curves polyline.stopped").length,
  foreign: all("img, b, a, iframe").length + all("script").length - 1,
  overflows: document.documentElement.scrollWidth > innerWidth,
  objectives: all("tbody td:nth-child(3)").map((cell) => cell.dataset.key),
  text: document.querySelector("main").textContent,
};
"""

options = webdriver.ChromeOptions()
options.binary_location = shutil.which("chromium")
for flag in ["headless", "disable-gpu", "disable-quic", "disable-background-networking", "disable-component-update"]:
    options.add_argument("--" + flag)
options.add_argument("--host-resolver-rules=MAP * ~NOTFOUND")
options.add_argument("--window-size=1140,1500")
if os.geteuid() == 0:
    options.add_argument("--no-sandbox")
options.set_capability("goog:loggingPrefs", {"browser": "ALL"})

found = {}
with webdriver.Chrome(options, webdriver.ChromeService(shutil.which("chromedriver"))) as browser:
    for page in map(Path, sys.argv[1:]):
        for scheme in ("light", "dark"):
            media = {"features": [{"name": "prefers-color-scheme", "value": scheme}]}
            browser.execute_cdp_cmd("Emulation.setEmulatedMedia", media)
            browser.get(page.as_uri())
            browser.save_screenshot(page.with_name(f"{page.stem}-{scheme}.png"))
            for frame in browser.find_elements(By.TAG_NAME, "iframe"):
                browser.switch_to.frame(frame)
            browser.execute_script("document.querySelector('th:nth-child(3) button').click()")
            found[f"{page.stem}-{scheme}"] = browser.execute_script(FACTS) | {"console": browser.get_log("browser")}
print(json.dumps(found))
