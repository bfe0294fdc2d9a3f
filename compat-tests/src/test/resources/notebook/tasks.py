"""tasks.py FOLDER QUERY...: does a reader's jobs on the folder's reports, and prints what came of them as JSON."""

import base64
import json
import sys
from pathlib import Path
from typing import Any

from reader import ask, browser, find, mouse
from selenium.webdriver import Keys
from selenium.webdriver.remote.webelement import WebElement
from selenium.webdriver.support.wait import WebDriverWait

folder = Path(sys.argv[1])
ROWS = "return shown('tbody tr').map((row) => Number(row.dataset.trial))"
LIT = """
const trials = (selector) => shown(selector).map((node) => Number(node.dataset.trial));
return {
  rows: trials("tr.on"),
  runs: trials("[data-section=so-far] i.run"),
  bar: texts("#followed").join(),
  tip: texts("#tip").join(),
};
"""
NOISE = """
const height = (node) => Number(node.dataset.at.split(",").at(-1));
const chart = document.querySelector("[data-section=so-far]");
return {
  summary: texts("dd.best")[0],
  lineEnd: height(chart.querySelector("polyline.best")),
  marks: Object.fromEntries(shown(".area i", chart).map((mark) => [mark.dataset.trial, height(mark)])),
  baselines: all("figure").filter((figure) => shown(".baseline", figure).length).length,
  charts: all("figure").length,
  ranking: shown(".ranking li").map((row) => row.innerText),
  table: all("tbody tr").map((row) => [1, 2].map((i) => row.cells[i].textContent)),
};
"""


def visit(name: str, width: int = 1280, height: int = 1000) -> None:
    phone = width < 500
    size = {"width": width, "height": height, "deviceScaleFactor": 1, "mobile": phone}
    browser.execute_cdp_cmd("Emulation.setDeviceMetricsOverride", size)
    browser.execute_cdp_cmd("Emulation.setTouchEmulationEnabled", {"enabled": phone})
    browser.get((folder / f"{name}.html").as_uri())


def shoot(name: str) -> None:
    browser.save_screenshot(folder / f"{name}.png")


def tap(node: WebElement) -> None:
    ask("window.clicked = false; addEventListener('click', () => (window.clicked = true))")
    at = ask(
        "const b = arguments[0].getBoundingClientRect(); return {x: b.x + b.width / 2, y: b.y + b.height / 2}", node
    )
    for kind, points in (("touchStart", [at]), ("touchEnd", [])):
        browser.execute_cdp_cmd("Input.dispatchTouchEvent", {"type": kind, "touchPoints": points})
    WebDriverWait(browser, 20, 0.05).until(lambda _: ask("return window.clicked"))


def press(key: str, back: bool = False) -> Any:
    """Returns what then has the focus."""
    (mouse().key_down(Keys.SHIFT).send_keys(key).key_up(Keys.SHIFT) if back else mouse().send_keys(key)).perform()
    return browser.switch_to.active_element.text


def noise() -> dict[str, Any]:
    visit("ties", height=1500)
    seen = ask(NOISE) | {"text": find("main").text, "before": ask(LIT)}
    find(".ranking li").click()
    seen["followed"] = ask(LIT)
    shoot("ties")
    find("[data-section=ranking] summary").click()
    seen["opened"] = ask("return shown('.ranking li').map((row) => row.innerText)")
    return seen


def filtered(query: str) -> dict[str, Any]:
    find(".filter input").send_keys(Keys.CONTROL, "a")
    browser.execute_cdp_cmd("Input.insertText", {"text": query})
    return {"rows": ask(ROWS), "said": find(".filter").text}


def keyboard() -> dict[str, Any]:
    seen = {}
    visit("timed")
    find("tbody button").send_keys(Keys.ENTER)
    seen["there"] = [press(Keys.TAB), press(Keys.TAB, back=True), press(Keys.TAB)]
    press(Keys.ENTER)
    seen["said"] = find("#followed .copier").text
    seen["on"] = [press(Keys.TAB) for _ in range(4)]
    seen["back"] = [press(Keys.ENTER), press(Keys.TAB), press(Keys.ESCAPE)]
    find(".filter input").send_keys(Keys.CONTROL, "v")
    seen["pasted"] = find(".filter input").get_property("value")
    return seen


def paper() -> dict[str, Any]:
    visit("trade-off", width=720)
    filtered("depth=3")
    find("tbody tr:not([hidden]) button").click()
    browser.execute_cdp_cmd("Emulation.setEmulatedMedia", {"media": "print"})
    seen = {"filter": find(".filter").text, "controls": ask("return texts('#followed, .tools')")}
    seen["overflows"] = ask("return all('.scroll').some((box) => box.scrollWidth > box.clientWidth)")
    (folder / "trade-off.pdf").write_bytes(base64.b64decode(browser.print_page()))
    browser.execute_cdp_cmd("Emulation.setEmulatedMedia", {"media": ""})
    visit("ties")
    browser.print_page()
    seen["folded"] = ask("return all('[data-section=ranking] details:not([open])').length")
    return seen


def phone() -> dict[str, Any]:
    seen = {}
    visit("ties", 360, 640)
    tap(find(".ranking li"))
    seen["chosen"] = ask(LIT)
    mark = find(".curves i.best")
    ask("arguments[0].scrollIntoView({block: 'center'})", mark)
    browser.execute_async_script("requestAnimationFrame(() => requestAnimationFrame(arguments[0]))")
    for name in ("tapped", "tappedAgain"):
        tap(mark)
        seen[name] = ask(LIT)
    shoot("ties-phone")
    visit("trade-off", 360, 640)
    row = find("tbody tr:nth-child(9) button")
    ask("scrollBy(0, arguments[0].getBoundingClientRect().bottom - innerHeight + 20)", row)
    tap(row)
    bottom = "document.querySelector('tr.on').getBoundingClientRect().bottom"
    seen["clearance"] = ask(f"return document.querySelector('#followed').getBoundingClientRect().top - {bottom}")
    seen["columns"] = ask("""
        const edge = document.querySelector(".scroll").getBoundingClientRect().right;
        return all("th").filter((each) => each.getBoundingClientRect().right <= edge).map((each) => each.textContent);""")
    shoot("trade-off-phone")
    return seen


def glance(name: str) -> dict[str, Any]:
    visit(name)
    shoot(name)
    seen = {"text": find("main").text, "rows": ask(ROWS), "log": ask("return texts('pre.log').join()")}
    if seen["rows"]:
        find("tbody tr:last-child button").click()
    return seen | ask(LIT) | {"curves": ask("return shown('.curves polyline.on').length")}


found = {"noise": noise(), "keyboard": keyboard()}
visit("timed")
found["filter"] = {query: filtered(query) for query in sys.argv[2:]}
shoot("timed")
found |= {name: glance(name) for name in ("logged", "running", "empty", "all-failed", "trade-off")}
found |= {"paper": paper(), "phone": phone(), "console": browser.get_log("browser")}
print(json.dumps(found))
