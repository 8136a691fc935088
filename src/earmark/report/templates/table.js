const table = document.getElementById("files");
const body = table.tBodies[0];
const rows = Array.from(body.rows);
const collator = new Intl.Collator(undefined, { numeric: true });

for (const heading of table.tHead.rows[0].cells) {
  heading.addEventListener("click", () => {
    const sign = heading.ariaSort === "ascending" ? -1 : 1;
    for (const other of heading.parentNode.cells) other.ariaSort = null;
    heading.ariaSort = sign > 0 ? "ascending" : "descending";
    const cells = rows.map((row) => [row.cells[heading.cellIndex].textContent, row]);
    const compare = cells.every(([text]) => !isNaN(text)) ? (a, b) => a - b : collator.compare;
    cells.sort(([a], [b]) => (a === "") - (b === "") || sign * compare(a, b));
    body.replaceChildren();
    body.append(...cells.map(([, row]) => row));
  });
}

document.getElementById("filter").addEventListener("input", (event) => {
  const wanted = event.target.value.toLowerCase();
  for (const row of rows) row.hidden = !row.textContent.toLowerCase().includes(wanted);
});

addEventListener("beforeprint", () => {
  for (const details of document.querySelectorAll("details")) details.open = true;
});
