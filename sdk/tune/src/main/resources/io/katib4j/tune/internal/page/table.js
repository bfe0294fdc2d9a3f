// The table of trials: sorting by a heading, and a trial's values as code.
const table = document.querySelector("table");
const heads = all("th");
const keyOf = (cell) => cell.dataset.key ?? cell.textContent;

// Numbers go by value, then text, with empty cells last.
for (const heading of heads) {
  heading.addEventListener("click", () => {
    const sign = heading.ariaSort === "ascending" ? -1 : 1;
    for (const other of heads) other.ariaSort = null;
    heading.ariaSort = sign > 0 ? "ascending" : "descending";
    const body = table.tBodies[0];
    const rows = Array.from(body.rows, (row) => {
      const text = keyOf(row.cells[heading.cellIndex]);
      const group = text === "" ? 2 : Number.isFinite(Number(text)) ? 0 : 1;
      return { row, text, group };
    });
    rows.sort((a, b) => a.group - b.group || sign * (a.group ? a.text.localeCompare(b.text) : a.text - b.text));
    body.replaceChildren();
    for (const { row } of rows) body.append(row);
    table.parentNode.scrollTop = 0;
  });
}

// Returns a row's active parameters, each as a literal of JSON with every digit.
function literals(row) {
  return heads
    .filter((heading) => heading.dataset.type && !row.cells[heading.cellIndex].matches(".inactive"))
    .map((heading) => {
      const text = keyOf(row.cells[heading.cellIndex]);
      const bare = heading.dataset.type === "number" ? /^-?(0|[1-9]\d*)(\.\d+)?(E[-+]?\d+)?$/ : /^(true|false)$/;
      return [JSON.stringify(heading.dataset.name), bare.test(text) ? text : JSON.stringify(text)];
    });
}

const formats = {
  Java(values) {
    const pairs = values.map(([name, value]) => `${name}, ${value}${/^-?\d+$/.test(value) && Math.abs(value) >= 2 ** 31 ? "L" : ""}`);
    return pairs.length <= 10 ? `Map.of(${pairs.join(", ")})` : `Map.ofEntries(${pairs.map((pair) => `Map.entry(${pair})`).join(", ")})`;
  },
  JSON: (values) => `{${values.map((pair) => pair.join(": ")).join(", ")}}`,
};

// The text is also shown and selected, since a notebook's frame may not write to the clipboard.
function copier(row) {
  const field = Object.assign(element("input", ""), { readOnly: true, hidden: true, ariaLabel: "The trial's values" });
  const said = Object.assign(element("span", "note"), { role: "status" });
  const copy = ([name, format]) =>
    button(`Copy as ${name}`, `Copy as ${name}`, ({ target }) => {
      Object.assign(field, { value: format(literals(row)), hidden: false });
      field.focus();
      field.select();
      const copied = document.execCommand("copy");
      said.textContent = copied ? `Copied as ${name}.` : "The browser refused. Copy the selected text yourself.";
      if (copied) target.focus();
    });
  return element("div", "tools copier", ...Object.entries(formats).map(copy), said, field);
}

for (const place of all("[data-copy]")) place.append(copier(table.querySelector(`tr[data-trial="${place.dataset.copy}"]`)));

// Paper cannot unfold the other ties.
addEventListener("beforeprint", () => all("[data-section=ranking] details").forEach((ties) => (ties.open = true)));
