
// Pointing at a trial shows its values, and a click follows it. All text is set as text.
const nodes = new Map();
for (const node of all("[data-trial]")) {
  node.removeAttribute("title");
  if (!nodes.has(node.dataset.trial)) nodes.set(node.dataset.trial, []);
  nodes.get(node.dataset.trial).push(node);
}
const headings = heads.map((heading) => heading.textContent);
const tip = Object.assign(element("div", ""), { id: "tip", hidden: true });
const bar = Object.assign(element("div", ""), { id: "followed", hidden: true, role: "status" });
const cursor = element("i", "cursor");
const lit = {};
document.body.append(tip, bar);
document.body.classList.add("live");

const rowOf = (trial) => nodes.get(trial).at(-1);
// The trials that ran the same point are lit together.
const runs = new Map();
for (const { dataset } of all("tbody tr")) runs.set(dataset.point, [...(runs.get(dataset.point) ?? []), dataset.trial]);
const runsOf = (trial) => (trial ? runs.get(rowOf(trial).dataset.point) : []);
const nodesOf = (trial) => runsOf(trial).flatMap((run) => nodes.get(run));
const fact = (...texts) => element("div", "", ...texts.map((text) => element("span", "", text)));

function facts(trial, most) {
  const cells = Array.from(rowOf(trial).cells);
  const message = cells.pop();
  const said = (message.querySelector(most === Infinity ? "pre" : "summary") ?? message).textContent.split("\n")[0];
  const values = cells.map((cell, i) => [headings[i], cell.textContent]).filter(([, text], i) => i > 1 && text);
  return [
    fact(`Trial ${trial}`, cells[1].title),
    ...values.slice(0, most).map((pair) => fact(...pair)),
    ...(values.length > most ? [fact(`and ${values.length - most} more`)] : []),
    ...(runsOf(trial).length > 1 ? [fact("runs of its point", runsOf(trial).join(", "))] : []),
    ...(said ? [fact(said)] : []),
  ];
}

function light(name, trial) {
  if (lit[name] === trial) return;
  for (const node of nodesOf(lit[name])) node.classList.remove(name);
  lit[name] = trial;
  for (const node of nodesOf(trial)) node.classList.add(name);
}

function follow(trial) {
  light("on", trial);
  bar.hidden = !lit.on;
  document.body.classList.toggle("following", !bar.hidden);
  if (!lit.on) return;
  for (const node of nodesOf(trial)) if (node.localName === "polyline") node.parentNode.append(node);
  const [title, ...rest] = facts(trial, Infinity);
  bar.replaceChildren(title, copier(rowOf(trial)), ...rest, button("×", "Stop following", release));
  if (document.querySelector(".curves") && !document.querySelector(".curves .on")) {
    bar.append(fact("The report has no curves of it."));
  }
}

// The page ends above the bar, however high that is.
const makeRoom = () => (document.body.style.paddingBottom = `${bar.offsetHeight}px`);
new ResizeObserver(makeRoom).observe(bar);

// Scrolls the page so that the bar begins below this height of the window.
function uncover(bottom) {
  makeRoom();
  if (lit.on) scrollBy(0, Math.max(0, bottom + 8 - bar.getBoundingClientRect().top));
}

const toggle = (trial) => follow(trial === lit.on ? undefined : trial);

// To the keyboard, the bar comes right after the button that follows a trial.
let opener;
const openerNow = () => (opener?.closest(".on") ? opener : rowOf(lit.on).querySelector("button"));

function release() {
  if (lit.on && bar.contains(document.activeElement)) openerNow().focus({ preventScroll: true });
  follow();
}

addEventListener("keydown", (event) => {
  if (event.key === "Escape") release();
  if (event.key !== "Tab" || !lit.on) return;
  const stops = all("button", bar);
  if (!event.shiftKey && event.target.matches(`[data-trial="${lit.on}"] button`)) {
    opener = event.target;
    stops[0].focus();
    event.preventDefault();
  } else if (event.target === stops.at(event.shiftKey ? 0 : -1) && !openerNow().closest("[hidden]")) {
    // Forwards, the browser goes on from there.
    openerNow().focus();
    if (event.shiftKey) event.preventDefault();
  }
});

// Returns the mark or line that is nearest to the pointer, if one is near.
function nearest(area, event) {
  const frame = area.getBoundingClientRect();
  const [x, y] = [event.clientX - frame.left, event.clientY - frame.top];
  let found = { distance: 16 };
  for (const node of all("[data-trial]:not(.kin:not(.best, .on))", area)) {
    let distance = Infinity;
    if (node.localName === "i") {
      const box = node.getBoundingClientRect();
      // A mark wins over the lines that pass under it.
      if (box.width) distance = Math.hypot(box.x + box.width / 2 - event.clientX, box.y + box.height / 2 - event.clientY) - 3;
    } else {
      const line = pairs(node.getAttribute("points")).map(([a, b]) => [(a * frame.width) / 1000 - x, (b * frame.height) / 1000 - y]);
      for (let i = 1; i < line.length; i++) {
        const [[a, b], [c, d]] = [line[i - 1], line[i]];
        const along = clamp((a * (a - c) + b * (b - d)) / ((c - a) ** 2 + (d - b) ** 2 || 1));
        distance = Math.min(distance, Math.hypot(a + along * (c - a), b + along * (d - b)));
      }
      // So does the line that stands out.
      if (node.matches(".best, .on")) distance -= 2;
    }
    if (distance <= found.distance) found = { distance, node, across: x / frame.width };
  }
  return found;
}

// Returns a trial's values at the step under the pointer, and puts the cursor there.
function readings(plot, { node, across }) {
  const names = all(".key", plot.figure).map((key) => key.textContent);
  const metric = (item) => Number(/\bm(\d)/.exec(item.getAttribute("class"))[1]);
  const closest = (item, place) =>
    pairs(item.dataset.at).reduce((a, b) => (Math.abs(plot.x.place(b[0]) - place) < Math.abs(plot.x.place(a[0]) - place) ? b : a));
  const [step, value] = closest(node, across);
  Object.assign(cursor.style, { left: percent(plot.x.place(step)), top: percent(1 - plot.y.place(value)) });
  plot.area.append(cursor);
  return all(`polyline[data-trial="${node.dataset.trial}"]`, plot.area).map((line) => {
    const [at, reading] = closest(line, plot.x.place(step));
    const name = names[metric(line)] ?? plot.figure.querySelector(".title.y").textContent;
    return Object.assign(fact(`${name} at step ${Number(at.toFixed(1))}`, write(reading, 5)), { className: "here" });
  });
}

function point(figure, event) {
  const found = figure && !event.buttons ? nearest(figure.querySelector(".area"), event) : {};
  light("near", found.node?.dataset.trial);
  cursor.remove();
  tip.hidden = !found.node;
  if (!found.node) return;
  const [title, ...rest] = facts(lit.near, 14);
  tip.replaceChildren(title, ...(figure.matches(".curves") ? readings(plots.get(figure), found) : []), ...rest);
  const { clientWidth, clientHeight } = document.documentElement;
  const beside = (at, size, room) => `${Math.max(0, at + 16 + size > room ? at - 16 - size : at + 16)}px`;
  tip.style.left = beside(event.clientX, tip.offsetWidth, clientWidth);
  tip.style.top = beside(event.clientY, tip.offsetHeight, clientHeight);
}

for (const figure of all("figure")) {
  const area = figure.querySelector(".area");
  let before, touched;
  area.addEventListener("pointerdown", (event) => (touched = event.pointerType !== "mouse"));
  area.addEventListener("pointermove", (event) => point(figure, event));
  area.addEventListener("pointerleave", () => point());
  figure.addEventListener("zoom", () => point());
  area.addEventListener("click", (event) => {
    if (plots.get(figure)?.dragged) return;
    // A double click ends a zoom, so its second click takes back its first.
    if (event.detail > 1 && !touched) return follow(before);
    before = lit.on;
    point(figure, event);
    // A finger cannot hover, so it taps to read, and that lets nothing go.
    if (touched) {
      follow(lit.near ?? lit.on);
      uncover(event.clientY + 16);
    } else {
      toggle(lit.near);
    }
    if (lit.on) rowOf(lit.on).closest(".scroll").scrollTop = rowOf(lit.on).offsetTop - 120;
  });
}
for (const list of all("tbody, .ranking")) {
  const rowAt = (event) => event.target.closest("[data-trial]");
  list.addEventListener("click", (event) => {
    if (event.target.closest("td details") || !rowAt(event)) return;
    toggle(rowAt(event).dataset.trial);
    uncover(Math.min(rowAt(event).getBoundingClientRect().bottom, (list.closest(".scroll") ?? list).getBoundingClientRect().bottom));
  });
  list.addEventListener("pointerover", (event) => light("near", rowAt(event)?.dataset.trial));
  list.addEventListener("pointerleave", () => light("near"));
}
addEventListener("scroll", () => point());
