
// Zooming places a chart's items again from the values that they carry, as Plot and Scale did.
const all = (selector, root = document) => Array.from(root.querySelectorAll(selector));
const clamp = (value, low = 0, high = 1) => Math.max(low, Math.min(high, value));
const percent = (place) => `${100 * clamp(place)}%`;
const known = (value) => value === value;
const pairs = (text) => text.split(" ").map((pair) => pair.split(",").map(Number));

function element(tag, className, ...children) {
  const made = Object.assign(document.createElement(tag), { className });
  made.append(...children);
  return made;
}

function button(text, title, onclick) {
  return Object.assign(element("button", "", text), { title, ariaLabel: title, onclick });
}

function write(value, digits) {
  const rounded = Number(value.toPrecision(digits));
  const size = Math.abs(rounded);
  return size && (size < 1e-4 || size >= 1e6) ? rounded.toExponential().replace("+", "") : `${rounded}`;
}

class Scale {
  static parse(text) {
    const [low, high, ...flags] = text.split(" ");
    return new Scale({ low: +low, high: +high, ...Object.fromEntries(flags.map((flag) => [flag, true])) });
  }

  constructor(fields) {
    Object.assign(this, fields);
  }

  warp(value) {
    return this.log ? Math.log(Math.max(0, value)) : value / 2;
  }

  place(value) {
    return (this.warp(value) - this.warp(this.low)) / (this.warp(this.high) - this.warp(this.low));
  }

  // Returns the part between two places, unless it is too narrow or too wide to draw.
  part(from, to) {
    const [low, high] = [from, to].map((place) => {
      const warped = (1 - place) * this.warp(this.low) + place * this.warp(this.high);
      return this.log ? Math.exp(warped) : 2 * warped;
    });
    const drawable = Number.isFinite(low + high) && high - low > 1e-7 * Math.abs(high);
    return drawable && !this.choices ? new Scale({ ...this, low, high }) : this;
  }

  spanning(values) {
    const finite = values.filter(Number.isFinite);
    if (finite.every((value) => value >= this.low && value <= this.high)) return this;
    const low = finite.reduce((a, b) => Math.min(a, b));
    const high = finite.reduce((a, b) => Math.max(a, b));
    return new Scale({ ...this, low, high, log: low > 0 && high > 1e3 * low }).part(-0.06, 1.06);
  }

  ticks() {
    const decades = this.log && this.high > 100 * this.low;
    if (this.log && !decades && this.high > 3 * this.low) {
      const digits = this.high > 10 * this.low ? [1, 2, 5] : [1, 2, 3, 5, 7];
      const first = Math.floor(Math.log10(this.low));
      return [0, 1, 2]
        .flatMap((decade) => digits.map((digit) => Number(`${digit}e${first + decade}`)))
        .filter((at) => at >= this.low && at <= this.high && (!this.whole || at >= 1));
    }
    const [from, to] = [this.low, this.high].map((end) => (decades ? Math.log10(end) : end));
    const whole = decades || this.whole;
    const parts = this.log && !decades ? 4 : 6;
    const least = Math.max(to / parts - from / parts, whole ? 1 : 0);
    const power = 10 ** Math.floor(Math.log10(least));
    const step = power * [1, 2, whole && power === 1 ? 3 : 2.5, 5, 10].find((digit) => digit * power >= least);
    return Array.from({ length: 8 }, (_, i) => (Math.ceil(from / step) + i) * step)
      .filter((at) => at <= to)
      .map((at) => (decades ? 10 ** at : at));
  }
}

class Plot {
  constructor(figure) {
    this.figure = figure;
    this.area = figure.querySelector(".area");
    this.items = all("[data-at]", figure).map((node) => ({ node, points: pairs(node.dataset.at) }));
    this.home = [Scale.parse(figure.dataset.x), Scale.parse(figure.dataset.y)];
    [this.x, this.y] = this.home;
    const points = this.items.flatMap((item) => item.points);
    this.whole = this.home.map((scale, axis) => scale.spanning(points.map((point) => point[axis])));
    this.everything = button("All", "Show all values", () => this.show(...this.whole));
    this.reset = button("Reset", "Show the competitive range", () => this.show(...this.home));
    const closer = button("+", "Zoom in on the followed or best trial", () => this.closer());
    figure.querySelector("figcaption").append(element("span", "tools", this.everything, this.reset, closer));
    this.area.addEventListener("dblclick", () => this.show(...this.home));
    this.area.addEventListener("pointerdown", (event) => this.drag(event));
    all(".key", figure).forEach((key, index) => key.addEventListener("click", () => this.lead(index)));
    this.offer();
  }

  offer() {
    const shows = ([x, y]) => this.x === x && this.y === y;
    const focused = [this.everything, this.reset].find((each) => each === document.activeElement);
    this.everything.hidden = shows(this.whole) || !shows(this.home);
    this.reset.hidden = shows(this.home);
    if (focused?.hidden) focused.parentNode.querySelector("button:not([hidden])").focus();
  }

  // Shows one of a chart's metrics for every trial, and its kin only for those that stand out.
  lead(index) {
    all(".key", this.figure).forEach((key, i) => (key.ariaPressed = i === index));
    for (const { node } of this.items) node.classList.toggle("kin", !node.classList.contains(`m${index}`));
    const others = all(".key", this.figure).filter((_, i) => i !== index);
    this.figure.parentNode.querySelector(".broken").textContent = others.map((key) => key.textContent).join(" and ");
    this.show(this.x, this.y);
  }

  closer() {
    const [across, height] = ["i.on:not(.kin)", "i.best:not(.kin)"]
      .flatMap((each) => all(each, this.area))
      .map((mark) => pairs(mark.dataset.at)[0])
      .map(([x, y]) => [this.x.place(x), this.y.place(y)])
      .find(([, y]) => Number.isFinite(y)) ?? [0.5, 0.5];
    // One that lies beyond the range is brought into it, where a narrower range would lose it.
    const x = across < 0 || across > 1 ? this.x.part(across - 0.5, across + 0.5) : this.x;
    const beyond = height < 0 || height > 1;
    this.show(x, beyond ? this.y.part(Math.min(0, 1.1 * height), Math.max(1, 1.1 * height)) : this.y.part(height - 0.25, height + 0.25));
  }

  // A box zooms both axes, and a stroke along one axis only that one.
  drag(start) {
    if (start.button) return;
    const frame = this.area.getBoundingClientRect();
    const box = element("div", "box");
    const span = (a, b, origin, size) =>
      Math.abs(a - b) < 10 ? null : [a, b].map((end) => clamp((end - origin) / size)).sort((p, q) => p - q);
    const listening = new AbortController();
    const on = (type, listener) => addEventListener(type, listener, { signal: listening.signal });
    let across, up;
    this.dragged = false;
    on("pointermove", (event) => {
      across = span(start.clientX, event.clientX, frame.left, frame.width);
      up = span(start.clientY, event.clientY, frame.bottom, -frame.height);
      const [[left, right], [bottom, top]] = [across ?? [0, 1], up ?? [0, 1]];
      box.style.inset = [1 - top, 1 - right, bottom, left].map(percent).join(" ");
      this.dragged ||= Boolean(across || up);
      if (across || up) this.area.append(box);
      else box.remove();
    });
    for (const type of ["pointerup", "pointercancel"]) {
      on(type, () => {
        listening.abort();
        box.remove();
        if (type === "pointerup" && (across || up)) {
          this.show(across ? this.x.part(...across) : this.x, up ? this.y.part(...up) : this.y);
        }
      });
    }
  }

  show(x, y) {
    Object.assign(this, { x, y });
    for (const [name, scale, side] of [["x", x, "left"], ["y", y, "bottom"]]) {
      if (scale.choices) continue;
      this.figure.querySelector(`.title.${name}`).classList.toggle("log", Boolean(scale.log));
      const ticks = scale.ticks().map((value) => {
        const tick = element("div", "", element("span", "", write(value, 12)));
        tick.style[side] = percent(scale.place(value));
        return tick;
      });
      this.area.querySelector(`.ticks.${name}`).replaceChildren(...ticks);
    }
    for (const { node, points } of this.items) {
      const places = points.map((point) => [x.place(point[0]), 1 - y.place(point[1])]);
      const [[left, top], corner] = places;
      if (node.localName === "polyline") {
        node.setAttribute("points", places.map((at) => at.map((place) => 1000 * clamp(place, -20, 20))).join(" "));
      } else if (corner) {
        node.style.inset = [corner[1], 1 - corner[0], 1 - top, left].map(percent).join(" ");
      } else {
        if (known(left)) node.style.left = percent(left);
        if (known(top)) node.style.top = percent(top);
        const off = left < 0 ? "left" : left > 1 ? "right" : top < 0 ? "up" : top > 1 ? "down" : "";
        if (off) node.dataset.off = off;
        else delete node.dataset.off;
      }
    }
    const sides = this.figure.matches(".trade") ? "[data-off]" : "[data-off=up], [data-off=down]";
    const beyond = all(`i:not(.kin):is(${sides})`, this.area).length;
    this.figure.querySelector(".beyond").textContent = beyond ? `${beyond} beyond` : "";
    this.offer();
    this.figure.dispatchEvent(new Event("zoom"));
  }
}

const plots = new Map(all(".plot").map((figure) => [figure, new Plot(figure)]));
