"""browse.py PAGE...: reads reports in Chromium as people do, saves screenshots beside them, and prints facts as JSON."""

import json
import sys
from pathlib import Path
from typing import Any

from reader import ask, browser, find, mouse
from selenium.webdriver import Keys
from selenium.webdriver.common.by import By
from selenium.webdriver.remote.webelement import WebElement

PAGE = """
const hollow = document.querySelector(".area i:is(.stopped, .infeasible)");
return {
  background: getComputedStyle(document.body).backgroundColor,
  charts: shown("figure").length,
  marks: shown("[data-section=so-far] i").length,
  failed: shown("[data-section=so-far] i.failed").length,
  stoppedCurves: shown(".curves polyline.stopped").length,
  rowHeights: [...new Set(all("tbody tr").map((row) => Math.round(row.offsetHeight / 10)))],
  hollow: hollow && getComputedStyle(hollow).getPropertyValue("--alpha"),
  tools: shown(".tools").length,
  foreign: all("img, b, a, iframe").length + all("script").length - 1,
  requests: performance.getEntriesByType("resource").length,
  overflows: document.documentElement.scrollWidth > document.documentElement.clientWidth,
  tableOverflows: all(".scroll").some((box) => box.scrollWidth > box.clientWidth),
  text: document.querySelector("main").textContent,
};
"""
CHART = """
const chart = arguments[0];
const frame = chart.querySelector(".area").getBoundingClientRect();
const centre = (box) => [box.x + box.width / 2 - frame.x, box.y + box.height / 2 - frame.y];
return {
  x: texts(".ticks.x span", chart).map(Number),
  y: texts(".ticks.y span", chart).map(Number),
  beyond: shown("i[data-off]", chart).length,
  caption: texts(".beyond", chart)[0],
  places: shown("i", chart).flatMap((mark) => centre(mark.getBoundingClientRect())),
};
"""
FOLLOWED = """
return {
  row: all("tr.on").map((row) => row.dataset.trial).join(),
  charts: all("figure").filter((figure) => shown(".on", figure).length).length,
  kin: shown("polyline.kin").map((line) => line.dataset.trial),
  bar: texts("#followed").join(),
};
"""


def double_click(node: WebElement) -> None:
    """Counts the clicks itself. The driver would go by the time between them."""
    at = ask("const box = arguments[0].getBoundingClientRect(); return {x: box.x + 50, y: box.y + 50}", node)
    for count in (1, 2):
        for kind in ("mousePressed", "mouseReleased"):
            event = {"type": kind, "button": "left", "clickCount": count}
            browser.execute_cdp_cmd("Input.dispatchMouseEvent", at | event)


def look(page: Path, name: str, scheme: str = "light", width: int = 1280, scripts: bool = True) -> Any:
    size = {"width": width, "height": 1500, "deviceScaleFactor": 1, "mobile": False}
    browser.execute_cdp_cmd("Emulation.setDeviceMetricsOverride", size)
    media = {"features": [{"name": "prefers-color-scheme", "value": scheme}]}
    browser.execute_cdp_cmd("Emulation.setEmulatedMedia", media)
    browser.switch_to.default_content()
    if not scripts or name == "light":
        browser.execute_cdp_cmd("Emulation.setScriptExecutionDisabled", {"value": not scripts})
        browser.get(page.as_uri())
    browser.save_screenshot(page.with_name(f"{page.stem}-{name}.png"))
    for frame in browser.find_elements(By.TAG_NAME, "iframe"):
        browser.switch_to.frame(frame)
    return ask(PAGE)


def use(page: Path) -> dict[str, Any]:
    """Points, clicks and drags with the browser's own mouse."""
    seen = {}
    first = "[data-section=so-far] "
    chart = find(first + "figure")
    seen["home"] = ask(CHART, chart)
    mouse().move_to_element(find(first + "i.best")).perform()
    seen["tip"] = find("#tip").text
    if browser.find_elements(By.CSS_SELECTOR, ".curves"):
        mouse().move_to_element(find(".curves i.best:not(.kin)")).perform()
        seen["curveTip"] = find("#tip").text
    for button in chart.find_elements(By.XPATH, ".//button[.='All' and not(@hidden)]"):
        button.send_keys(Keys.ENTER)
        seen["all"] = ask(CHART, chart)
        seen["focusAfterAll"] = browser.switch_to.active_element.text
        chart.find_element(By.XPATH, ".//button[.='Reset']").click()
    area = find(first + ".area")
    mouse().move_to_element_with_offset(area, -100, 0).click_and_hold().move_by_offset(200, 90).release().perform()
    seen["zoomed"] = ask(CHART, chart)
    double_click(area)
    seen["reset"] = ask(CHART, chart)
    seen["afterZoom"] = ask(FOLLOWED)
    mouse().move_to_element(find(first + "i.best")).click().perform()
    seen["followed"] = ask(FOLLOWED)
    mouse().send_keys(Keys.ESCAPE).perform()
    seen["released"] = ask(FOLLOWED)
    find("tbody tr:last-child button").send_keys(Keys.ENTER)
    seen["fromTable"] = ask(FOLLOWED)
    mouse().move_to_element(find(first + "i.best")).perform()
    browser.save_screenshot(page.with_name(f"{page.stem}-followed.png"))
    seen["copied"] = {}
    for name in ("Java", "JSON"):
        find(f"#followed [title='Copy as {name}']").click()
        seen["copied"][name] = find("#followed input").get_property("value")
    find("th:nth-child(3) button").click()
    seen["scrollAfterSort"] = ask("return document.querySelector('.scroll').scrollTop")
    seen["sorted"] = ask("return all('tbody td:nth-child(3)').map((cell) => cell.dataset.key)")
    return seen


def work(page: Path) -> dict[str, Any]:
    """Filters the table, and zooms in on the worst trial."""
    seen = {}
    field = find(".filter input")
    for query in ("failed", "booster = dart max_depth>8"):
        field.send_keys(query)
        seen[query] = ask("return shown('tbody tr').map((row) => Number(row.dataset.trial))")
        browser.save_screenshot(page.with_name(f"{page.stem}-filtered.png"))
        field.send_keys(Keys.BACKSPACE * len(query))
    worst = ask("return document.querySelector('[data-section=so-far] i[data-off]').dataset.trial")
    find(f"tr[data-trial='{worst}'] button").send_keys(Keys.ENTER)
    seen["followedAfterZooms"] = []
    for _ in range(3):
        find("[data-section=so-far] .tools button:last-child").click()
        seen["followedAfterZooms"].append(ask("return all('[data-section=so-far] i.on:not([data-off])').length"))
    return seen


def last_row_is_clear() -> Any:
    """Returns whether the page can be scrolled so that the bar leaves the table's end free."""
    return browser.execute_async_script("""
        const done = arguments[0];
        requestAnimationFrame(() => requestAnimationFrame(() => {
          scrollTo(0, 1e9);
          const box = (selector) => document.querySelector(selector).getBoundingClientRect();
          done(box(".scroll").bottom <= box("#followed").top);
        }));""")


found = {}
for path in map(Path, sys.argv[1:]):
    facts = {"plain": look(path, "plain", scripts=False), "light": look(path, "light")}
    facts["use"] = use(path) if facts["light"]["marks"] else {}
    facts["work"] = work(path) if path.stem == "messy" else {}
    facts["phone"] = look(path, "phone", scheme="dark", width=360)
    facts["lastRowIsClear"] = bool(facts["use"]) and last_row_is_clear()
    found[path.stem] = facts | {"console": browser.get_log("browser")}
print(json.dumps(found))
