const PRINTED_WIDTH = 680; // pixels, which fit A4 and Letter
const drawn = new Set();
const isFolded = (chart) => chart.closest("details:not([open])");

function figureOf(chart) {
  const { data, layout } = JSON.parse(chart.nextElementSibling.textContent);
  const style = getComputedStyle(document.body);
  layout.font = { color: style.color, family: style.fontFamily };
  layout.paper_bgcolor = style.backgroundColor; // so that a saved chart can be read on any page
  // Dragging on a phone must scroll the page, not zoom the chart.
  if (matchMedia("(pointer: coarse)").matches) layout.dragmode = false;
  return { data, layout };
}

function save(chart) {
  const caption = chart.parentElement.querySelector("figcaption");
  const figure = figureOf(chart);
  // As the reader has it, without the series that they hid, and with their zoom.
  figure.data = figure.data.filter((_, at) => (chart.data[at].visible ?? true) === true);
  for (const axis of ["xaxis", "yaxis"]) Object.assign(figure.layout[axis], { range: chart.layout[axis].range, autorange: false });
  figure.layout.title = { text: caption.innerHTML, x: 0.01 }; // still escaped, since Plotly reads tags
  figure.layout.margin.t = 50;
  figure.layout.legend = {}; // at the side, out of the title's way
  const filename = caption.textContent.match(/[\p{L}\p{N}]+/gu).join("-").slice(0, 100);
  Plotly.downloadImage(figure, { format: "svg", filename, width: 900, height: figure.layout.height + 40 });
}

// Points may belong to two entries of the legend, their framework and their setting. Both must be on to show them.
function toggleEntry(chart, { curveNumber }) {
  if (!chart.data.some((trace) => trace.meta?.entries)) return true;
  const isOn = (trace, at) => (trace.visible !== "legendonly") !== (at === curveNumber);
  const entries = new Map(chart.data.flatMap((trace, at) => (trace.meta ? [] : [[trace.name, isOn(trace, at)]])));
  const isShown = (trace) => (trace.meta?.entries ?? [trace.name]).every((name) => entries.get(name));
  Plotly.restyle(chart, { visible: chart.data.map((trace) => isShown(trace) || "legendonly") });
  return false;
}

function draw(chart, width) {
  // Plotly is megabytes of code, so it is not run until a chart needs it.
  if (!window.Plotly) {
    const text = document.getElementById("plotly").text;
    document.head.append(Object.assign(document.createElement("script"), { text }));
  }
  const config = { responsive: true, displaylogo: false, modeBarButtons: [["resetScale2d"]] };
  const figure = figureOf(chart);
  Object.assign(figure.layout, width ? { width } : {});
  figure.layout.legend.itemdoubleclick = false;
  Plotly.newPlot(chart, { ...figure, config });
  chart.on("plotly_legendclick", (click) => toggleEntry(chart, click));
  chart.parentElement.querySelector(".save").onclick = () => save(chart);
}

// One chart in each task, so that the page answers in between.
function drawUnfolded() {
  const isDue = (one) => !drawn.has(one) && !isFolded(one);
  const chart = [...document.querySelectorAll(".chart")].find(isDue);
  if (!chart) return;
  drawn.add(chart);
  setTimeout(drawUnfolded);
  draw(chart);
}

function drawAgain() {
  drawn.clear();
  setTimeout(drawUnfolded);
}

for (const fold of document.querySelectorAll("details:has(.chart)")) {
  // Afresh, since the width may have changed while the fold was shut.
  fold.ontoggle = () => {
    for (const chart of fold.querySelectorAll(".chart")) drawn.delete(chart);
    setTimeout(drawUnfolded);
  };
}
onbeforeprint = () => {
  const shut = document.querySelectorAll("details.printed:not([open])");
  for (const fold of shut) fold.open = true;
  // At once, since nothing that is put off would reach the paper.
  for (const chart of document.querySelectorAll(".chart")) if (!isFolded(chart)) draw(chart, PRINTED_WIDTH);
  onafterprint = () => {
    for (const fold of shut) fold.open = false;
    drawAgain();
  };
};
matchMedia("(prefers-color-scheme: dark)").onchange = drawAgain;
drawAgain();
