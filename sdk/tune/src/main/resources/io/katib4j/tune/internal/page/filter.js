// The table's filter. A term compares a column, as in lr<0.01, or is text that the row must have.
const UNITS = { ms: 1, s: 1e3, sec: 1e3, m: 6e4, min: 6e4, h: 36e5, d: 864e5 };
const SPAN = /(\d*\.?\d+)\s*(ms|sec|min|[smhd])/g;
const TIME = new RegExp(`^(\\s*${SPAN.source})+(?=\\s|$)`);
const OPERATOR = /^\s*(<=|>=|!=|==|[<>=])\s*/;
const nameOf = (heading) => heading.dataset.name ?? heading.textContent;
const toNumber = (text) => (text.trim() ? Number(text.replace("infinity", "Infinity")) : NaN);
// Returns the longest of some texts that begins `text` and is followed by `end`.
const longest = (texts, text, end) =>
  texts.filter((each) => each && text.startsWith(each) && end.test(text.slice(each.length))).sort((a, b) => b.length - a.length)[0];

// A bare number is seconds, as the table shows.
function toMillis(text) {
  if (TIME.exec(text)?.[0] !== text) return 1e3 * toNumber(text);
  return Array.from(text.matchAll(SPAN)).reduce((sum, [, count, unit]) => sum + count * UNITS[unit], 0);
}

// Reads the comparison that begins `text`, if one does. Names and values may have spaces.
function comparison(text, rows) {
  const lower = text.toLowerCase();
  const labels = (heading) => [nameOf(heading), heading.textContent];
  const name = longest(heads.flatMap(labels).map((each) => each.toLowerCase()), lower, OPERATOR);
  if (!name) return undefined;
  // The user's names go before ours, and the same case before another.
  const named = heads.filter((heading) => labels(heading).some((each) => each.toLowerCase() === name));
  const column = named.find((each) => each.dataset.name && text.startsWith(each.dataset.name)) ?? named.find((each) => each.dataset.name) ?? named[0];
  const [written, operator] = OPERATOR.exec(lower.slice(name.length));
  const rest = lower.slice(name.length + written.length);
  const timed = "millis" in column.dataset;
  const read = timed ? toMillis : toNumber;
  const shown = (row) => row.cells[column.cellIndex].textContent.toLowerCase();
  const key = (row) => keyOf(row.cells[column.cellIndex]).toLowerCase();
  const texts = (row) => [shown(row), ...(timed ? [] : [key(row)]), ...(column.cellIndex === 1 ? shown(row).split(", ") : [])];
  const known = longest(rows.flatMap(texts), rest, /^(\s|$)/);
  const word = (timed && TIME.exec(rest)?.[0]) || known || /^("[^"]*"|\S*)/.exec(rest)[0];
  const value = word.replace(/^"(.*)"$/, "$1");
  const term = text.slice(0, name.length + written.length + word.length);
  const number = read(value);
  const numbers = rows.map(key).filter(Boolean).map(toNumber);
  const ordered = /[<>]/.test(operator);
  if (!value) return { term, fault: "a value must follow" };
  if (ordered && numbers.length && numbers.every(Number.isNaN)) return { term, fault: `${nameOf(column)} holds no numbers, so use = or !=` };
  if (Number.isNaN(number) && (ordered || (!known && numbers.length && !numbers.some(Number.isNaN)))) {
    return { term, fault: timed ? "write a time as 1.5, 500ms, 2m or 1h" : `"${value}" is not a number` };
  }
  const holds = (row) => {
    const gap = toNumber(key(row)) - number;
    // A value equals what is shown of it, but is ordered by all its digits.
    const same = gap === 0 || texts(row).includes(value) || read(shown(row)) === number;
    return { "=": same, "==": same, "!=": !same, "<": gap < 0, ">": gap > 0, "<=": same || gap < 0, ">=": same || gap > 0 }[operator];
  };
  return { term, holds };
}

function words(text, rows) {
  const [term] = /^("[^"]+"|[^\s<>=!]*\s*[<>=!]+\s*\S*|\S+)/.exec(text);
  const wanted = term.toLowerCase().replace(/^"(.*)"$/, "$1");
  const holds = (row) => Array.from(row.cells).some((cell) => cell.textContent.toLowerCase().includes(wanted) || cell.title.toLowerCase() === wanted);
  if (rows.some(holds)) return { term, holds };
  if (/^[^"]*[<>=≤≥]/.test(term)) return { term, fault: `compare a column by <, <=, =, !=, >= or >. The columns are ${heads.map(nameOf).join(", ")}` };
  return { term, holds, absent: true };
}

if (table) {
  const filter = Object.assign(element("input", ""), { type: "search", placeholder: "Filter, as in: failed time>2m", ariaLabel: "Filter the trials" });
  const count = element("span", "note");
  const trouble = element("span", "failed");
  filter.addEventListener("input", () => {
    const rows = Array.from(table.tBodies[0].rows);
    const terms = [];
    for (let rest = filter.value.trim(); rest; rest = rest.slice(terms.at(-1).term.length).trim()) {
      terms.push(comparison(rest, rows) ?? words(rest, rows));
    }
    const used = terms.filter((each) => each.holds);
    const faults = terms.filter((each) => each.fault);
    for (const row of rows) row.hidden = !used.every((each) => each.holds(row));
    // It repeats the terms, since a printed page has no field.
    count.textContent = used.length ? `${rows.filter((row) => !row.hidden).length} of ${rows.length} trials match: ${used.map((each) => each.term).join(" ")}` : "";
    trouble.textContent = [
      ...faults.map((each) => `Cannot read "${each.term}", so it is not applied: ${each.fault}.`),
      ...used.filter((each) => each.absent).map((each) => `No row has the text ${each.term}.`),
    ].join(" ");
    filter.ariaInvalid = faults.length > 0;
    table.parentNode.scrollTop = 0;
  });
  table.parentNode.before(element("p", "filter", filter, Object.assign(element("span", "", count, " ", trouble), { role: "status" })));
}
