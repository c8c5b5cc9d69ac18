function sortBy(heading) {
  const table = heading.closest("table");
  const sign = heading.ariaSort === "ascending" ? -1 : 1;
  for (const other of table.querySelectorAll("th")) other.ariaSort = null;
  heading.ariaSort = sign > 0 ? "ascending" : "descending";
  const compare = (first, second) => {
    const [a, b] = [first, second].map((row) => row.cells[heading.cellIndex]);
    if (!heading.classList.contains("figure")) return sign * a.textContent.localeCompare(b.textContent);
    // A cell without a figure goes last, whichever the direction.
    return !a.dataset.value - !b.dataset.value || sign * (a.dataset.value - b.dataset.value) || 0;
  };
  table.tBodies[0].append(...[...table.tBodies[0].rows].sort(compare));
}

async function drawCharts() {
  const style = getComputedStyle(document.body);
  for (const chart of document.querySelectorAll(".chart")) {
    const { data, layout } = JSON.parse(chart.nextElementSibling.textContent);
    layout.font = { color: style.color, family: style.fontFamily };
    layout.paper_bgcolor = style.backgroundColor; // so that a downloaded chart can be read on any page
    // Dragging on a phone must scroll the page, not zoom the chart.
    if (matchMedia("(pointer: coarse)").matches) layout.dragmode = false;
    const toImageButtonOptions = { format: "svg" };
    const modeBarButtons = [["toImage", "resetScale2d"]];
    await Plotly.react(chart, data, layout, { responsive: true, displaylogo: false, modeBarButtons, toImageButtonOptions });
  }
}

for (const heading of document.querySelectorAll(".sortable th")) heading.onclick = () => sortBy(heading);
matchMedia("(prefers-color-scheme: dark)").onchange = drawCharts;
drawCharts();
