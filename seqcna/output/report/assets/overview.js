// The whole genome, from overview.py.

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
      const words = name.replace(/^chr(?=.)/, ""),
        half = plot.width(words) / 2;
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

/** A sample's layout, which knows the base at each edge of its bins. */
class SampleLayout extends Layout {
  constructor(overview) {
    super(overview);
    [...this.contigs.values()].forEach((contig, index) => {
      contig.bases = decodePositions(overview.edges[index]);
      contig.edges = sequence(contig.bins + 1, (bin) => contig.offset + bin);
    });
  }

  /** A region's ends in bins; null on a contig that is not shown. A target has its whole bin. */
  span({ chrom, start, end }) {
    const contig = this.contigs.get(chrom);
    if (!contig) return null;
    const [left, right] = [start, end].map((base) => interpolate(base, contig.bases, contig.edges));
    return this.targetRoom ? [Math.floor(left), Math.ceil(right)] : [left, right];
  }

  /** The region that lies within a few pixels of a bin. */
  regionAt(bin) {
    const [chrom, { bases, edges }] = [...this.contigs].findLast(([, { offset }]) => offset <= bin);
    const [start, end] = [-1, 1].map((side) => interpolate(bin + (side * this.size) / 400, edges, bases));
    return { chrom, start: Math.floor(start), end: Math.ceil(end) };
  }
}

/** As close a scale as holds the data and the long calls, since mosaics need that. */
function overviewRange(means, levels, hasTargets) {
  const sorted = means.filter(Number.isFinite).sort();
  const strays = hasTargets ? 0 : Math.floor(sorted.length / 500); // a single target may be the event
  const held = [sorted[strays], sorted.at(-1 - strays), ...levels, -0.4, 0.4];
  return [Math.max(Math.floor(2.4 * Math.min(...held)) / 2, -2), Math.ceil(2.4 * Math.max(...held)) / 2];
}

function drawOverviewBaf(plot, series) {
  const values = decode(series);
  const [colour, size] = values.filter(Number.isFinite).length < 6000 ? ["#39424d99", 1.8] : ["#39424d55", 1.4];
  plot.points(values, (index) => ((index + 0.5) * plot.xRange[1]) / values.length, colour, size);
}

/** The genome, with a lane for each type of call. `goTo` gets the call or the region that is clicked. */
class Overview {
  constructor(data, goTo) {
    Object.assign(this, { data, goTo, layout: new SampleLayout(data) });
    this.node = element("div", { id: "overview" });
    this.marker = element("div", { className: "marker" });
  }

  panel(options) {
    const plot = this.layout.stripe(new Plot(this.node, { ...options, x: [0, this.layout.size] }));
    plot.canvas.className = "clickable";
    plot.canvas.onclick = ({ offsetX }) => {
      const share = clamp((offsetX - plot.left) / (plot.right - plot.left), 0, 1);
      this.goTo(this.layout.regionAt(share * this.layout.size));
    };
    return plot;
  }

  draw(calls) {
    const { layout, data } = this;
    this.node.replaceChildren(this.marker);
    const placed = calls.map((call) => ({ call, span: layout.span(call) })).filter(({ span }) => span);
    const long = placed.filter(
      ({ call, span }) => call.log2 != null && span[1] - span[0] >= (layout.targetRoom ? 1 : 5),
    );
    const means = decodeLog2(data.log2);
    const y = overviewRange(
      means,
      long.map(({ call }) => call.log2),
      layout.targetRoom,
    );
    this.log2 = this.panel({ label: "log2 ratio", y, height: 130 }).yAxis(7);
    this.log2.points(means, (index) => index + 0.5, "#39424d99", means.length < 500 ? 3 : 1.8);
    for (const { call, span } of long)
      this.log2.band(...span, TYPE_COLOURS[call.type], this.log2.y(call.log2) - 1, 2.5);
    if (data.baf) drawOverviewBaf(this.panel({ label: "BAF", height: 100 }).yAxis(2), data.baf);
    const types = this.drawLanes(placed);
    const help = "0 is normal for the sample's sex. Click a call to select it, or the signal to see that place.";
    this.node.append(
      legend(types.map((type) => [type, TYPE_COLOURS[type]])),
      note(`${layout.scale}A log2 point is ${layout.content}; ${help}`),
    );
  }

  /** Returns the types that have a lane. */
  drawLanes(placed) {
    const types = Object.keys(TYPE_COLOURS).filter((type) => placed.some(({ call }) => call.type === type));
    const plot = this.panel({ label: "Calls", height: LANE * Math.max(types.length, 2), bottom: 20 });
    const laneTop = (call) => plot.top + LANE * types.indexOf(call.type);
    for (const { call, span } of placed) plot.band(...span, TYPE_COLOURS[call.type], laneTop(call) + 2, LANE - 3);
    this.layout.label(plot);
    plot.canvas.onclick = ({ offsetX, offsetY }) => {
      const distance = ({ call, span }) =>
        Math.max(plot.x(span[0]) - offsetX, offsetX - plot.x(span[1]), 0) +
        Math.abs(laneTop(call) + LANE / 2 - offsetY);
      if (placed.length) this.goTo(placed.reduce((best, each) => (distance(each) < distance(best) ? each : best)).call);
    };
    return types;
  }

  /** Marks, above the genome, the subject of the evidence pane. */
  mark(subject) {
    const span = subject && this.layout.span(subject);
    this.marker.style.visibility = span ? "" : "hidden";
    if (!span) return;
    const [left, right] = span.map((bin) => this.log2.x(bin));
    Object.assign(this.marker.style, { marginLeft: `${left - 3}px`, width: `${right - left + 6}px` });
  }
}
