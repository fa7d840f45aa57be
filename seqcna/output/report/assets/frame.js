// The x axis that all panels of a picture share.

const AXIS_ROOM = 34; // pixels under the last panel
const STRAY_SHARE = 0.03; // of a panel's values, on each side, may lie beyond its axis
const SUBJECT_COLOUR = "#f0e44238";
const INTERVAL_COLOUR = "#e69f0030";

/** On a scale of bases. `subject` is the call or the place that is shaded. */
class Frame {
  constructor(parent, view, subject) {
    Object.assign(this, { parent, view, subject, range: [view.start, view.end] });
  }

  place(base) {
    return base;
  }

  span(region) {
    return [this.place(region.start), this.place(region.end)];
  }

  /** A panel that is not shown, to lay out words before their panel's height is known. */
  ruler() {
    const plot = new Plot(this.parent, { label: "", x: this.range, height: 1 });
    plot.canvas.remove();
    return plot;
  }

  panel(options) {
    const plot = new Plot(this.parent, { ...options, x: this.range });
    const { subject } = this;
    if (!overlaps(subject, this.view)) return plot;
    plot.band(...this.span(subject), SUBJECT_COLOUR);
    for (const end of ["start", "end"]) {
      const [low, high] = [subject[`${end}_low`], subject[`${end}_high`]];
      if (low < high) plot.band(this.place(low), this.place(high), INTERVAL_COLOUR);
    }
    return plot;
  }

  label(plot) {
    const [size, unit] = lengthOf(this.view) >= 1e6 ? [1e6, "Mb"] : [1e3, "kb"];
    plot.xTicks(`Position on ${this.view.chrom} (${unit})`, size);
  }

  drawAxis() {
    this.label(new Plot(this.parent, { label: "", x: this.range, top: 0, height: 1, bottom: AXIS_ROOM }));
  }
}

/** Targets side by side, as target_axis.py lays them out for figures. Off-target bins get at most half. */
class TargetFrame extends Frame {
  constructor(parent, view, subject, bins) {
    super(parent, view, subject);
    const [first, last] = rowsIn(bins, view);
    this.bins = bins;
    this.rows = sequence(last - first, (index) => first + index);
    const targets = this.rows.filter((row) => bins.onTarget[row]).length;
    const targetRoom = Math.max(Math.ceil((this.rows.length - targets) / Math.max(targets, 1)), 1);
    const rooms = this.rows.map((row) => (bins.onTarget[row] ? targetRoom : 1));
    this.edges = [0, ...runningSums(rooms)];
    this.range = [0, this.edges.at(-1)];
    this.bases = this.rows.flatMap((row) => [bins.starts[row], bins.ends[row] - 0.5]);
    this.places = rooms.flatMap((room, index) => [
      this.edges[index] + GAP_ROOM * room,
      this.edges[index + 1] - GAP_ROOM * room,
    ]);
  }

  /** What is outside the view lies well off the axis. */
  place(base) {
    const width = this.range[1];
    if (base < this.view.start) return -width / 2;
    if (base > this.view.end) return 1.5 * width;
    return interpolate(base, this.bases, this.places);
  }

  span(region) {
    return [this.place(region.start), this.place(region.end - 0.5)];
  }

  /** The ends of a bin's room. */
  room(row) {
    const index = row - this.rows[0];
    return this.edges.slice(index, index + 2);
  }

  middle(row) {
    return mean(this.room(row));
  }

  label(plot) {
    const targets = this.rows.filter((row) => this.bins.onTarget[row]);
    let free = plot.left - 30;
    for (const row of targets.filter((_, index) => index % Math.ceil(targets.length / 60) === 0)) {
      const words = formatValue(this.bins.starts[row] + 1);
      const half = plot.width(words) / 2;
      const x = plot.x(this.middle(row));
      if (x - half < free || x + half > plot.right + 8) continue;
      plot.band(this.middle(row), this.middle(row), INK, plot.bottom, 4);
      plot.text(words, x, plot.bottom + 12, "center");
      free = x + half + 14;
    }
    plot.caption(`Start on ${this.view.chrom} (bp); targets are evenly spaced`);
  }
}

/** Along the line through ascending `xs` and their `ys`, level beyond its ends. */
function interpolate(x, xs, ys) {
  const right = countBelow(xs, x);
  if (right === 0) return ys[0];
  if (right === xs.length) return ys.at(-1);
  return ys[right - 1] + ((ys[right] - ys[right - 1]) * (x - xs[right - 1])) / (xs[right] - xs[right - 1]);
}

/** A range of log2 that holds the `levels`, and all of the values but strays. */
function log2Range(values, levels) {
  const sorted = Float32Array.from(values).filter(Number.isFinite).sort();
  const tail = Math.floor(sorted.length * STRAY_SHARE);
  const held = [sorted[tail], sorted.at(-1 - tail), ...levels, -0.4, 0.4].filter(Number.isFinite);
  return [Math.floor(4.4 * Math.min(...held)) / 4, Math.ceil(4.4 * Math.max(...held)) / 4];
}
