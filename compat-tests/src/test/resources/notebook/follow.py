"""follow.py PAGE PICTURES: keeps a live report open in Chromium, lets its search go on, and prints facts as JSON."""

import json
import shutil
import sys
from pathlib import Path
from typing import Any

from reader import browser
from selenium.common import WebDriverException
from selenium.webdriver import ActionChains, Keys
from selenium.webdriver.common.by import By
from selenium.webdriver.support.wait import WebDriverWait

FACTS = """
const one = (selector) => document.querySelector(selector);
const filter = one("input[type=search]");
return {
  status: one("#pulse")?.innerText ?? "",
  running: one("polyline.running")?.dataset.trial,
  rows: one("[data-section=trials] tbody").rows.length,
  requests,
  view: {
    zoom: one(".curves .ticks.x").textContent,
    filter: [filter.value, one("[data-section=trials] tr[data-trial='1']").hidden],
    caret: [document.activeElement === filter, filter.selectionStart],
    sorting: one("th[aria-sort]")?.ariaSort ?? "",
    details: Boolean(one("tr[data-trial='12'] details[open]")),
    followed: one("tr.on")?.dataset.trial ?? "",
    table: one("[data-section=trials] .scroll").scrollTop,
    page: Math.round(one("[data-section=trials]").getBoundingClientRect().top / 4),
  },
};
"""
# The browser does not time the loading of files, so the page's requests are counted here.
COUNT = """
window.requests = 0;
for (const type of ["load", "error"]) {
  document.addEventListener(type, (event) => event.target.rel === "stylesheet" && window.requests++, true);
}
"""


def until(condition: str) -> None:
    wait = WebDriverWait(browser, 60, 0.1, [WebDriverException])
    wait.until(lambda _: browser.execute_script(f"return document.readyState === 'complete' && ({condition})"))


def reloads_within(pulses: int) -> bool:
    """Waits until the page has listened so often, and returns whether it is another since it was marked."""
    until(f"!window.marked || requests >= {browser.execute_script('return requests') + pulses}")
    return not browser.execute_script("return window.marked")


def find(selector: str) -> Any:
    return browser.find_element(By.CSS_SELECTOR, selector)


def settled() -> Any:
    """Returns the facts once the page has been drawn, and asks again if it reloads meanwhile."""
    drawn = f"requestAnimationFrame(() => requestAnimationFrame(() => arguments[0]((() => {{ {FACTS} }})())))"
    return WebDriverWait(browser, 60, 0.1, [WebDriverException]).until(lambda _: browser.execute_async_script(drawn))


page, pictures = map(Path, sys.argv[1:])
found = {}
browser.set_window_size(1280, 1000)
browser.execute_cdp_cmd("Page.addScriptToEvaluateOnNewDocument", {"source": COUNT})
browser.get(page.as_uri())
until("document.querySelector(\"polyline.running[data-trial='50'][data-at*=' 6,']\")")
browser.execute_script("window.marked = true")
found["first"] = settled()
browser.save_screenshot(pictures / "live-running.png")
found["reloadedWhenQuiet"] = reloads_within(4)

find("tr[data-trial='12'] summary").click()
for _ in range(2):
    find("[data-section=trials] th button").click()
find("[data-section=trials] tr[data-trial='45'] td").click()
area = find(".curves .area")
browser.execute_script("arguments[0].scrollIntoView({block: 'center'})", area)
ActionChains(browser).click_and_hold(area).move_by_offset(150, 0).perform()
before = page.read_bytes()
(page.parent / "go-50").touch()
WebDriverWait(browser, 60, 0.1).until(lambda _: page.read_bytes() != before)
found["reloadedInADrag"] = reloads_within(5)
# The filter has the focus before the drag ends, so the page may reload at any moment from here on.
browser.execute_script("document.querySelector('input[type=search]').focus({preventScroll: true})")
ActionChains(browser).move_by_offset(5, 0).release().send_keys("trial>2" + Keys.LEFT).perform()
browser.execute_script("document.querySelector('[data-section=trials] .scroll').scrollTop = 90; scrollBy(0, -40)")
found["view"] = settled()["view"]
until("document.querySelector(\"polyline.running[data-trial='55'][data-at*=' 6,']\")")
found["second"] = settled()
browser.save_screenshot(pictures / "live-kept.png")

# A copy has a pulse that nobody writes. Its reader comes a minute later.
copy = shutil.copytree(page.parent, page.parent / "copy", ignore=shutil.ignore_patterns("*.tmp")) / page.name
(page.parent / "go-55").touch()
until("!document.querySelector('#pulse')")
found["last"] = settled()
ActionChains(browser).send_keys("=").perform()
found["typedOn"] = find("input[type=search]").get_property("value")

later = "Date.now = ((now) => () => now() + 60_000)(Date.now)"
browser.execute_cdp_cmd("Page.addScriptToEvaluateOnNewDocument", {"source": later})
browser.get(copy.as_uri())
until("!document.querySelector('#pulse').innerText.startsWith('Live')")
found["stale"] = settled()["status"]
browser.save_screenshot(pictures / "live-stale.png")
# The pulse goes when the search ends, which is how the page learns of that.
found["console"] = [line for line in browser.get_log("browser") if "ERR_FILE_NOT_FOUND" not in line["message"]]
print(json.dumps(found))
