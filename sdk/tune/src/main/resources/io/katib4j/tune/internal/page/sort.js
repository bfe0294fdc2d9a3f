// A click on a heading sorts by its column: numbers by value, then text, with empty cells last.
for (const heading of document.querySelectorAll("th")) {
  heading.addEventListener("click", () => {
    const sign = heading.ariaSort === "ascending" ? -1 : 1;
    for (const other of heading.parentNode.cells) other.ariaSort = null;
    heading.ariaSort = sign > 0 ? "ascending" : "descending";
    const body = heading.closest("table").tBodies[0];
    const rows = Array.from(body.rows, (row) => {
      const cell = row.cells[heading.cellIndex];
      const text = cell.dataset.key ?? cell.textContent;
      const group = text === "" ? 2 : Number.isFinite(Number(text)) ? 0 : 1;
      return { row, text, group };
    });
    rows.sort((a, b) => a.group - b.group || sign * (a.group ? a.text.localeCompare(b.text) : a.text - b.text));
    body.replaceChildren();
    for (const { row } of rows) body.append(row);
  });
}
