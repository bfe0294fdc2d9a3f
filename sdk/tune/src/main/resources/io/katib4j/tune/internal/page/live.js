
// A live page reloads when its pulse names another edition. The tab's history carries the view over, to the ordinary report too.
{
  const status = document.getElementById("pulse");
  const STALE_MILLIS = 15_000;
  // Names each node by what it is and where, which outlasts the charts and rows that are added around it.
  const named = (selector, label) => {
    const seen = new Map();
    return all(selector).map((node) => {
      const name = [node.closest("[data-section]")?.dataset.section, node.closest("[data-trial]")?.dataset.trial, label(node)].join();
      seen.set(name, (seen.get(name) ?? 0) + 1);
      return [`${name},${seen.get(name)}`, node];
    });
  };
  const chart = (node) => node.closest("figure")?.querySelector(".title.y")?.textContent;
  const said = (node) => [chart(node), node.localName, node.ariaLabel ?? node.textContent.slice(0, 40)];

  // Each part of the view: its nodes, what to keep of one, and how to put that back. They are put back in this order.
  const parts = [
    [() => named(".key", said), (key) => key.ariaPressed === "true", (key) => key.ariaPressed === "true" || key.click()],
    [
      () => named(".plot", chart),
      (figure) => {
        const plot = plots.get(figure);
        const shows = ([x, y]) => plot.x === x && plot.y === y;
        return !shows(plot.home) && (shows(plot.whole) ? "all" : [plot.x, plot.y].map((scale, axis) => scale !== plot.home[axis] && { ...scale }));
      },
      (figure, kept) => {
        const plot = plots.get(figure);
        plot.show(...(kept === "all" ? plot.whole : kept.map((scale, axis) => (scale ? new Scale(scale) : plot.home[axis]))));
      },
    ],
    [() => named("th", said), (heading) => heading.ariaSort, (heading, order) => [1, 2].some(() => (heading.click(), heading.ariaSort === order))],
    [
      () => named("input[type=search]", said),
      (field) => field.value && [field.value, field.selectionStart, field.selectionEnd, field.selectionDirection],
      (field, [value, ...selection]) => {
        field.value = value;
        field.setSelectionRange(...selection);
        field.dispatchEvent(new Event("input"));
      },
    ],
    [() => named("details", () => ""), (details) => details.open, (details) => (details.open = true)],
    [() => [["", document.body]], () => lit.on, (_, trial) => document.querySelector(`tr[data-trial="${trial}"]`) && follow(trial)],
    [() => named("button, input, summary, [tabindex]", said), (node) => node === document.activeElement, (node) => node.focus({ preventScroll: true })],
    [() => named(".scroll, section > pre", () => ""), (box) => (box.scrollLeft || box.scrollTop) && [box.scrollLeft, box.scrollTop], (box, at) => box.scrollTo(...at)],
  ];

  // The page is held by a section, since the text above it grows and shrinks.
  const sections = () => named("section", () => "").map(([name, node]) => [name, node.getBoundingClientRect()]);
  function place() {
    const [name, box] = sections().find(([, each]) => each.bottom > innerHeight / 2) ?? [];
    return { x: scrollX, y: scrollY, name: scrollY ? name : "", top: box?.top };
  }

  const kept = history.state?.katib4j;
  if (kept) {
    parts.forEach(([nodes, , restore], i) => {
      const values = new Map(kept.parts[i]);
      if (values.size) for (const [name, node] of nodes()) if (values.has(name)) restore(node, values.get(name));
    });
    const scroll = () => {
      const box = new Map(sections()).get(kept.place.name);
      scrollTo(kept.place.x, box ? scrollY + box.top - kept.place.top : kept.place.y);
    };
    scroll();
    // Again, once the page has made room for the followed trial's bar.
    requestAnimationFrame(() => requestAnimationFrame(scroll));
    if (kept.pointer) document.elementFromPoint(kept.pointer.clientX, kept.pointer.clientY)?.dispatchEvent(new PointerEvent("pointermove", { ...kept.pointer, bubbles: true }));
    history.replaceState(null, "");
    addEventListener("pageshow", () => setTimeout(() => (history.scrollRestoration = "auto")));
  }

  if (status) {
    let pressed, pointer = kept?.pointer, tried = kept?.edition, touched = -Infinity, beat;
    let heard = Number(status.dataset.edition);
    // A page that is slow to open stays for longer.
    const restUntil = 4 * performance.now();
    const on = (types, listener) => types.split(" ").forEach((type) => addEventListener(type, listener, { capture: true, passive: true }));
    on("keydown input wheel pointerdown pointerup touchmove scroll", () => (touched = performance.now()));
    on("pointerdown pointermove pointerup pointercancel", (event) => {
      pressed = event.buttons > 0;
      pointer = event.pointerType === "mouse" ? { clientX: event.clientX, clientY: event.clientY } : undefined;
    });
    document.documentElement.addEventListener("pointerleave", () => (pointer = undefined));
    const isBusy = () =>
      pressed || document.hidden || performance.now() < Math.max(restUntil, touched + (getSelection().isCollapsed ? 1500 : 10_000));

    // No pulse means that the search is over, or that this is a copy. One reload tells which.
    function hear(edition = "", millis) {
      // A pulse that moves is fresh, whatever its writer's clock says.
      if (millis && millis !== beat) heard = beat ? Date.now() : Math.min(Date.now(), Number(millis));
      beat = millis ?? beat;
      const stale = Date.now() - heard > STALE_MILLIS;
      const [fresh, old] = status.children;
      if (fresh.hidden !== stale) {
        old.querySelector("time").textContent = new Date(heard).toLocaleString();
        [fresh.hidden, old.hidden] = [stale, !stale];
      }
      if (edition === status.dataset.edition) tried = undefined;
      if (edition === status.dataset.edition || edition === tried || isBusy()) return setTimeout(listen, 500);
      const values = parts.map(([nodes, keep]) => nodes().map(([name, node]) => [name, keep(node)]).filter(([, value]) => value));
      history.scrollRestoration = "manual";
      history.replaceState({ katib4j: { parts: values, place: place(), pointer, edition } }, "");
      location.reload();
    }

    function listen() {
      const link = Object.assign(document.createElement("link"), { rel: "stylesheet", href: `${encodeURIComponent(status.dataset.file)}?${Date.now()}` });
      link.onload = link.onerror = () => {
        const words = getComputedStyle(status).getPropertyValue("--pulse").match(/\d+/g) ?? [];
        link.remove();
        hear(...words);
      };
      document.head.append(link);
    }
    listen();
  }
}
