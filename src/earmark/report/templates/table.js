// Long tables. All rows are held as data, and only those on show are drawn.
const SCREEN_ROWS = 1000;
const PAPER_ROWS = 5000;
const HASH_START = /^[0-9a-f]{16,}$/; // anything shorter would match hashes by chance
const DOUBTFUL = ["unsure", "unassigned"];
const collator = new Intl.Collator("en", { numeric: true });
const folded = (text) => String(text).normalize("NFC").toLowerCase();
const figure = (number) => number.toLocaleString("en");

function ordering(values) {
  const isNumeric = values.every((value) => !isNaN(value));
  return isNumeric ? (a, b) => a - b : collator.compare;
}

function drawCell(column, row) {
  const value = column.values[row];
  const cell = element("td", { className: column.kind });
  cell.dataset.title = column.title;
  if (column.sounds?.[row] != null) {
    cell.append(element("button", { className: "play" }, value));
    cell.firstChild.dataset.sound = column.sounds[row];
  } else if (column.colours?.[value]) {
    cell.append(element("span", { className: "chip", style: `background:${column.colours[value]}` }, value));
  } else if (value !== "") {
    cell.append(value);
  }
  return cell;
}

class Listing {
  constructor(box) {
    this.box = box;
    this.columns = JSON.parse(box.querySelector("script").textContent);
    this.order = Array.from(this.columns[0]?.values ?? [], (_, row) => row);
    this.search = box.querySelector("input");
    this.filters = this.columns.flatMap((column) => this.addFilter(column));
    this.limit = SCREEN_ROWS;
    box.querySelector(".filters").hidden = this.order.length < 2;
    box.querySelector("thead").append(element("tr", {}, ...this.columns.map((column) => this.heading(column))));
    box.querySelector(".filters").addEventListener("input", () => this.draw());
    box.querySelector(".more").addEventListener("click", () => this.draw((this.limit *= 4)));
    addEventListener("beforeprint", () => this.draw(Math.max(this.limit, PAPER_ROWS)));
    addEventListener("afterprint", () => this.draw());
    this.draw();
  }

  addFilter(column) {
    const found = [...new Set(column.values.map(String))];
    if (!["choice", "cluster"].includes(column.kind) || found.length < 2) return [];
    const choices = found.sort(ordering(found)).map((value) => [value || "(none)", [value]]);
    if (DOUBTFUL.every((word) => found.includes(word))) choices.push([DOUBTFUL.join(" or "), DOUBTFUL]);
    const menu = element("select", { name: column.key }, ...[["all"], ...choices].map(([name]) => new Option(name)));
    this.box.querySelector(".filters").append(element("label", {}, `${column.title} `, menu));
    return [{ column, chosen: () => choices[menu.selectedIndex - 1] }];
  }

  // Each sort starts from the last one's order, so that ties keep it.
  heading(column) {
    const heading = element("th", { className: column.kind }, element("button", {}, column.title));
    heading.addEventListener("click", () => {
      const sign = heading.ariaSort === "ascending" ? -1 : 1;
      for (const other of heading.parentNode.cells) other.ariaSort = null;
      heading.ariaSort = sign > 0 ? "ascending" : "descending";
      const { values } = column;
      const compare = ordering(values);
      this.order.sort((a, b) => (values[a] === "") - (values[b] === "") || sign * compare(values[a], values[b]));
      this.draw();
    });
    return heading;
  }

  // The filters in force, each with its name in words and its test of a row.
  conditions() {
    const conditions = this.filters.filter(({ chosen }) => chosen()).map(({ column, chosen }) => {
      const [name, values] = chosen();
      return [`${column.title} is ${name}`, (row) => values.includes(String(column.values[row]))];
    });
    const typed = this.search.value.trim();
    const wanted = folded(typed);
    const kinds = ["file", "text", "choice", ...(HASH_START.test(wanted) ? ["hash"] : [])];
    const searched = this.columns.filter((column) => kinds.includes(column.kind));
    const holds = (row) => searched.some((column) => folded(column.values[row]).includes(wanted));
    return typed ? [...conditions, [`the text holds “${typed}”`, holds]] : conditions;
  }

  draw(limit = this.limit) {
    const conditions = this.conditions();
    const matches = this.order.filter((row) => conditions.every(([, test]) => test(row)));
    const lines = matches.slice(0, limit).map((row) => element("tr", {}, ...this.columns.map((column) => drawCell(column, row))));
    this.box.querySelector("tbody").replaceChildren(...lines);
    this.box.querySelector(".more").hidden = matches.length <= limit;
    const all = `${figure(this.order.length)} row${this.order.length === 1 ? "" : "s"}`;
    const count = this.box.querySelector(".count");
    count.textContent = conditions.length
      ? `Filtered: ${figure(matches.length)} of ${all}, where ${conditions.map(([name]) => name).join(" and ")}.`
      : `${all}.`;
    if (matches.length > limit) count.append(` The first ${figure(limit)} are shown; all are in ${this.box.dataset.source}.`);
    count.classList.toggle("warning", lines.length < this.order.length);
  }
}

for (const box of document.querySelectorAll(".listing")) new Listing(box);
