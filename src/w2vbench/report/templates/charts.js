const drawn = new Set();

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

function draw(chart) {
  // Plotly is megabytes of code, so it is not run until a chart needs it.
  if (!window.Plotly) {
    const text = document.getElementById("plotly").text;
    document.head.append(Object.assign(document.createElement("script"), { text }));
  }
  const config = { responsive: true, displaylogo: false, modeBarButtons: [["resetScale2d"]] };
  Plotly.react(chart, { ...figureOf(chart), config });
  chart.parentElement.querySelector(".save").onclick = () => save(chart);
}

// One chart in each task, so that the page answers in between.
function drawUnfolded() {
  const isDue = (one) => !drawn.has(one) && !one.closest("details:not([open])");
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
matchMedia("(prefers-color-scheme: dark)").onchange = drawAgain;
drawAgain();
