function sortBy(heading) {
  const table = heading.closest("table");
  const sign = heading.ariaSort === "ascending" ? -1 : 1;
  for (const other of table.querySelectorAll("th")) other.ariaSort = null;
  heading.ariaSort = sign > 0 ? "ascending" : "descending";
  const groups = [...table.tBodies[0].rows].map((row) => row.cells[0].textContent);
  const isGrouped = table.classList.contains("grouped") && heading.cellIndex > 0;
  const compare = (first, second) => {
    // A ratio of times and a gap in a score have no order, so each metric is sorted by itself.
    const [one, other] = [first, second].map((row) => groups.indexOf(row.cells[0].textContent));
    if (isGrouped && one !== other) return one - other;
    const [a, b] = [first, second].map((row) => row.cells[heading.cellIndex]);
    if (!heading.classList.contains("figure")) return sign * a.textContent.localeCompare(b.textContent);
    // A cell without a figure goes last, whichever the direction.
    return !a.dataset.value - !b.dataset.value || sign * (a.dataset.value - b.dataset.value) || 0;
  };
  table.tBodies[0].append(...[...table.tBodies[0].rows].sort(compare));
}

function showScrolling(scroller) {
  const [first, ...headings] = scroller.querySelectorAll("th");
  const edge = first.getBoundingClientRect().right;
  // A figure that is partly under the first column would read as another figure.
  const covered = headings.map((heading) => heading.getBoundingClientRect().left < edge - 4);
  for (const cell of scroller.querySelectorAll("th, td")) cell.classList.toggle("covered", !!covered[cell.cellIndex - 1]);
  scroller.style.scrollPaddingLeft = `${first.offsetWidth}px`;
  const hidden = scroller.scrollWidth - scroller.clientWidth;
  scroller.parentElement.classList.toggle("wide", hidden > 1);
  scroller.parentElement.classList.toggle("goes-on", hidden - scroller.scrollLeft > 1);
}

// It does not scroll, so that the browser remembers where the reader was, and Back returns there.
function unfold(hash) {
  const target = document.getElementById(hash.slice(1));
  for (let part = target; part; part = part.parentElement) if (part.matches("details")) part.open = true;
  return target;
}

for (const heading of document.querySelectorAll(".sortable th")) heading.onclick = () => sortBy(heading);
for (const scroller of document.querySelectorAll(".scrolls")) {
  scroller.onscroll = () => showScrolling(scroller);
  new ResizeObserver(() => requestAnimationFrame(scroller.onscroll)).observe(scroller);
}
for (const link of document.querySelectorAll("a[href^='#']")) link.onclick = () => unfold(link.hash);
onhashchange = () => unfold(location.hash);
unfold(location.hash)?.scrollIntoView();
