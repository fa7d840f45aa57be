/** Contigs end to end, in equal bins. `layout.contigs` holds [name, start, bins]. Its unit is a base, unless a target has `target_room` units. */
class Layout {
  constructor({ step, contigs, target_room: targetRoom }) {
    Object.assign(this, { step, targetRoom });
    this.size = 0;
    this.contigs = new Map();
    for (const [name, start, bins] of contigs) {
      this.contigs.set(name, { start, bins, offset: this.size });
      this.size += bins;
    }
  }

  /** What one bin holds, in words. */
  get content() {
    if (!this.targetRoom) return `the mean of ${formatLength(this.step)}`;
    const targets = Math.round(this.step / this.targetRoom);
    return targets > 1 ? `the mean of ${formatValue(targets)} targets` : "a target";
  }

  /** How the axis is scaled, as a sentence to put before others. */
  get scale() {
    return this.targetRoom ? "Targets are evenly spaced, with any off-target bins between them. " : "";
  }

  stripe(plot) {
    [...this.contigs.values()].forEach(({ offset, bins }, index) => {
      plot.band(offset, offset + bins, index % 2 ? "#eef1f4" : "#fafbfc");
    });
    return plot;
  }

  label(plot) {
    let free = 0;
    for (const [name, { offset, bins }] of this.contigs) {
      const words = name.replace(/^chr(?=.)/, ""), half = plot.pen.measureText(words).width / 2;
      const middle = plot.x(offset + bins / 2);
      if (middle - half < free) continue;
      plot.text(words, middle, plot.bottom + 11, "center");
      free = middle + half + 3;
    }
    if (this.contigs.size > 1 || this.targetRoom) return;
    const [{ start }] = this.contigs.values();
    plot.text(formatValue(start + 1), plot.left, plot.bottom + 11, "left");
    plot.text(formatValue(start + this.size * this.step), plot.right, plot.bottom + 11, "right");
  }
}

const LANE = 13; // pixels for each type of call

function drawOverview(parent, overview, calls, selected, select) {
  parent.replaceChildren();
  const layout = new Layout(overview), x = [0, layout.size];
  const chosen = selected?.span;
  const ground = (plot) => {
    layout.stripe(plot);
    if (chosen) plot.band(chosen[0] - layout.size / 500, chosen[1] + layout.size / 500, "#f0e44250"); // beneath the data, whose colours must hold
    return plot;
  };
  const means = decode(overview.log2), sizes = means.map(Math.abs).filter(Number.isFinite).sort();
  const strays = layout.targetRoom ? 0 : Math.floor(sizes.length / 500); // a single target may be the event
  const reach = Math.max(Math.ceil(2.4 * sizes.at(-1 - strays)) / 2, 0.5); // mosaics need a close scale
  const y = overview.log2.slice(0, 2).map((end) => Math.sign(end) * Math.min(Math.abs(end), reach));
  const log2 = ground(new Plot(parent, { label: "log2 ratio", x, y, height: 150 })).yAxis(7);
  log2.points(means, (index) => index + 0.5, "#39424d99", means.length < 500 ? 3 : 1.8);
  if (overview.baf) {
    const baf = ground(new Plot(parent, { label: "BAF", x, height: 110 })).yAxis(2), values = decode(overview.baf);
    const sparse = values.filter(Number.isFinite).length < 6000;
    baf.points(values, (index) => ((index + 0.5) * layout.size) / values.length, sparse ? "#39424d99" : "#39424d55", sparse ? 1.8 : 1.4);
  }
  const placed = calls.filter((call) => call.span);
  const types = Object.keys(TYPE_COLOURS).filter((type) => placed.some((call) => call.type === type));
  const height = LANE * Math.max(types.length, 2);
  const lanes = ground(new Plot(parent, { label: "Calls", x, height, bottom: 20 }));
  const laneTop = (call) => lanes.top + LANE * types.indexOf(call.type);
  for (const call of placed) {
    const span = call.span, colour = TYPE_COLOURS[call.type];
    const spare = layout.targetRoom ? Math.max(layout.size / 400 - (span[1] - span[0]), 0) / 2 : 0; // few calls, and short
    const bar = [span[0] - spare, span[1] + spare];
    lanes.band(...bar, colour, laneTop(call) + 2, LANE - 3);
    if (call.log2 != null && span[1] - span[0] >= (layout.targetRoom ? 1 : 5)) log2.band(...bar, colour, log2.y(call.log2) - 1, 2.5);
  }
  layout.label(lanes);
  lanes.canvas.className = "clickable";
  lanes.canvas.onclick = ({ offsetX, offsetY }) => {
    const distance = (call) => {
      const [left, right] = call.span.map((bin) => lanes.x(bin));
      return Math.max(left - offsetX, offsetX - right, 0) + Math.abs(laneTop(call) + LANE / 2 - offsetY);
    };
    if (placed.length) select(placed.reduce((best, call) => (distance(call) < distance(best) ? call : best)));
  };
  parent.append(legend(types.map((type) => [type, TYPE_COLOURS[type]])));
  parent.append(note(`${layout.scale}A log2 point is ${layout.content}; 0 is normal for the sample's sex. Click a call to select it.`));
}

const HEAT_LIMIT = 0.5; // the log2 ratio of full colour

function heatChannels(value) {
  if (Number.isNaN(value)) return [227, 230, 234];
  const strength = Math.min(Math.abs(value) / HEAT_LIMIT, 1), full = value < 0 ? [0, 114, 178] : [213, 94, 0];
  return full.map((channel) => Math.round(255 + (channel - 255) * strength));
}

const heatColour = (value) => `rgb(${heatChannels(value)})`;

/** A pixel per sample and bin, which is far quicker to draw than a rectangle for each. */
function heatImage(samples, bins) {
  const image = new ImageData(bins, samples.length), pixels = new Uint32Array(image.data.buffer);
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

function drawHeatMap(parent, shape, samples, open) {
  parent.replaceChildren();
  const layout = new Layout({ ...shape, target_room: samples.find((sample) => sample.heat)?.target_room });
  const row = Math.min(Math.max(700 / samples.length, 1), 24), named = row >= 11;
  const frame = { label: named ? "" : "Samples", left: named ? 130 : 56, bottom: 20 };
  const plot = new Plot(parent, { ...frame, x: [0, layout.size], height: row * samples.length });
  const types = new Set();
  plot.pen.imageSmoothingEnabled = false;
  plot.pen.drawImage(heatImage(samples, layout.size), plot.left, plot.top, plot.right - plot.left, plot.bottom - plot.top);
  samples.forEach((sample, index) => {
    const top = plot.top + index * row, bar = Math.max(row / 4, 1);
    if (named) plot.text(sample.sample.replace(/^(.{17}).{2,}$/su, "$1…"), plot.left - 6, top + row / 2, "right", 122);
    if (named) plot.band(0, layout.size, "white", top, 1);
    for (const [type, start, end] of sample.large ?? []) {
      plot.band(start, end, TYPE_COLOURS[type], top + row - bar, bar);
      types.add(type);
    }
  });
  for (const { offset } of layout.contigs.values()) plot.band(offset, offset, "#00000040");
  layout.label(plot);
  const under = (event) => samples[Math.floor((event.offsetY - plot.top) / row)];
  Object.assign(plot.canvas, {
    className: "clickable",
    ariaLabel: "Heat map of log2 ratio, samples by genome",
    onclick: (event) => under(event) && open(under(event)),
    onmousemove: (event) => (plot.canvas.title = under(event)?.sample ?? ""),
  });
  const scale = [-1, -0.5, 0, 0.5, 1].map((share) => [`log2 ${share * HEAT_LIMIT}`, heatColour(share * HEAT_LIMIT)]);
  const calls = [...types].sort().map((type) => [`${type} call`, TYPE_COLOURS[type]]);
  parent.append(legend([...scale.filter((_, index) => index !== 2), ["no data", heatColour(NaN)], ...calls]));
  parent.append(note(`${layout.scale}A cell is ${layout.content}. Bars mark calls of at least half that length; shorter ones are on each sample's page.`));
}
