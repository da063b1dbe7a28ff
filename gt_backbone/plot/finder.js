// A box that finds a vertex by name. Enter goes to the next match. plotly fills in the figure's id.
const plot = document.getElementById("{plot_id}");
const bar = document.createElement("div");
const box = bar.appendChild(document.createElement("input"));
const count = bar.appendChild(document.createElement("output"));
bar.style.cssText = "position:absolute;z-index:1;margin:6px;font:13px sans-serif";
count.style.marginLeft = "8px";
box.type = "search";
box.placeholder = box.ariaLabel = "Find a vertex";
plot.before(bar);

const entities = { "&lt;": "<", "&gt;": ">", "&amp;": "&" };
const nameIn = (caption) => caption.split("<br>")[0].replace(/&(lt|gt|amp);/g, (entity) => entities[entity]);
const width = plot.layout.xaxis.range[1] - plot.layout.xaxis.range[0];
let matches = null;
let next = 0;

function search(query) {
  const found = [];
  plot.data.forEach((trace, index) =>
    (trace.hovertext || []).forEach((caption, point) => {
      const name = nameIn(caption);
      const at = name.toLowerCase().indexOf(query.toLowerCase());
      if (at >= 0) found.push({ index, point, caption, rank: name === query ? -1 : 1000 * at + name.length });
    }),
  );
  return found.sort((first, second) => first.rank - second.rank);
}

async function show({ index, point, caption }) {
  if (plot.data[index].visible === "legendonly") await Plotly.restyle(plot, { visible: true }, [index]);
  // plot.data has the coordinates encoded.
  const [x, y] = ["x", "y"].map((axis) => plot._fullData[index][axis][point]);
  const [across, up] = [plot.layout.xaxis.range, plot.layout.yaxis.range].map(([low, high]) => (high - low) / 2);
  const zoom = Math.min(1, width / 6 / across);
  return Plotly.relayout(plot, {
    "xaxis.range": [x - zoom * across, x + zoom * across],
    "yaxis.range": [y - zoom * up, y + zoom * up],
    annotations: [{ x, y, text: caption, align: "left", bgcolor: "white", bordercolor: "black", ay: -60 }],
  });
}

box.addEventListener("input", () => {
  matches = null;
  count.value = "";
  if (!box.value) Plotly.relayout(plot, { annotations: [] });
});
box.addEventListener("keydown", (event) => {
  if (event.key !== "Enter" || !box.value.trim()) return;
  if (matches === null) [matches, next] = [search(box.value.trim()), 0];
  count.value = matches.length ? `${(next % matches.length) + 1} of ${matches.length}` : "no such name";
  if (matches.length) show(matches[next++ % matches.length]);
});
