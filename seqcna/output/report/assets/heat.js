// The heat map of all samples.

const HEAT_LIMIT = 0.5; // the log2 ratio of full colour
const NAME_SHARE = 0.4; // of the map's width, at most

function heatChannels(value) {
  if (Number.isNaN(value)) return [227, 230, 234];
  const strength = Math.min(Math.abs(value) / HEAT_LIMIT, 1),
    full = value < 0 ? [0, 114, 178] : [213, 94, 0];
  return full.map((channel) => Math.round(255 + (channel - 255) * strength));
}

const heatColour = (value) => `rgb(${heatChannels(value)})`;

/** A pixel per sample and bin, which is far quicker to draw than a rectangle for each. */
function heatImage(samples, bins) {
  const image = new ImageData(bins, samples.length),
    pixels = new Uint32Array(image.data.buffer);
  const pixel = (value) => new Uint32Array(Uint8Array.of(...heatChannels(value), 255).buffer)[0];
  const [low, high] = samples.find((sample) => sample.heat)?.heat ?? [-1, 1];
  const palette = Array.from(decode([low, high, btoa(String.fromCharCode(...Array(256).keys()))]), pixel);
  pixels.fill(pixel(NaN));
  samples.forEach((sample, row) => {
    const codes = atob(sample.heat?.[2] ?? "");
    for (let bin = 0; bin < codes.length; bin++) pixels[row * bins + bin] = palette[codes.charCodeAt(bin)];
  });
  const canvas = element("canvas", { width: bins, height: samples.length });
  canvas.getContext("2d").putImageData(image, 0, 0);
  return canvas;
}

/** The names without the words that all of them start or end with. */
function distinctParts(names) {
  const split = names.map((name) => name.split(/(?<=[^\p{L}\p{N}])/u));
  const most = Math.min(...split.map((words) => words.length)) - 1;
  const shared = (limit, wordAt) => {
    const differs = (count) => split.some((words) => wordAt(words, count) !== wordAt(split[0], count));
    return sequence(limit, (count) => count).find(differs) ?? limit;
  };
  const head = shared(most, (words, count) => words[count]);
  const tail = shared(most - head, (words, count) => words.at(-1 - count));
  return split.map((words) => (head ? "…" : "") + words.slice(head, words.length - tail).join("") + (tail ? "…" : ""));
}

/** The rows' labels, and the pixels that they need. */
function heatLabels(names, room) {
  const pen = element("canvas").getContext("2d");
  pen.font = PLOT_FONT;
  const widest = (labels) => Math.max(...labels.map((label) => pen.measureText(label).width)) + 12;
  const labels = widest(names) <= room ? names : distinctParts(names);
  return { labels, left: clamp(widest(labels), 56, room) };
}

function heatLegend(samples) {
  const scale = [-1, -0.5, 0.5, 1].map((share) => [`log2 ${share * HEAT_LIMIT}`, heatColour(share * HEAT_LIMIT)]);
  const types = new Set(samples.flatMap((sample) => sample.large ?? []).map(([type]) => type));
  const calls = [...types].sort().map((type) => [`${type} call`, TYPE_COLOURS[type]]);
  return legend([...scale, ["no data", heatColour(Number.NaN)], ...calls]);
}

function drawHeatMap(parent, shape, samples, open) {
  parent.replaceChildren();
  const layout = new Layout({ ...shape, target_room: samples.find((sample) => sample.heat)?.target_room });
  const row = clamp(700 / samples.length, 1, 24);
  const names = samples.map((sample) => sample.sample);
  const { labels, left } = row >= 11 ? heatLabels(names, NAME_SHARE * parent.clientWidth) : {};
  const size = { x: [0, layout.size], height: row * samples.length, left, bottom: 20 };
  const plot = new Plot(parent, { label: labels ? "" : "Samples", ...size });
  plot.pen.imageSmoothingEnabled = false;
  plot.pen.drawImage(
    heatImage(samples, layout.size),
    plot.left,
    plot.top,
    plot.right - plot.left,
    plot.bottom - plot.top,
  );
  samples.forEach((sample, index) => {
    const top = plot.top + index * row;
    const bar = Math.max(row / 4, 1);
    if (labels) {
      plot.text(labels[index], left - 6, top + row / 2, "right", left - 8);
      plot.band(0, layout.size, "white", top, 1);
    }
    for (const [type, start, end] of sample.large ?? [])
      plot.band(start, end, TYPE_COLOURS[type], top + row - bar, bar);
  });
  for (const { offset } of layout.contigs.values()) plot.band(offset, offset, "#00000040");
  layout.label(plot);
  const under = (event) => samples[Math.floor((event.offsetY - plot.top) / row)];
  Object.assign(plot.canvas, {
    className: "clickable",
    ariaLabel: `Heat map of log2 ratio along the genome: ${labels?.join(", ") ?? "all samples"}`,
    onclick: (event) => under(event) && open(under(event)),
    onmousemove: (event) => plot.canvas.setAttribute("title", under(event)?.sample ?? ""),
  });
  const bars = "Bars mark calls of at least half that length; shorter ones are on each sample's page.";
  parent.append(heatLegend(samples), note(`${layout.scale}A cell is ${layout.content}. ${bars}`));
}
