// The panels of depth on targets, whose axis is a TargetFrame.

const MAX_TARGET_POINTS = 300; // more error bars would run together
const FEW_POINTS = 80; // more get small marks
const MAX_UPRIGHT = 22; // characters of a name that stands
const MAX_LONE_TARGETS = 500; // in a view of more, lone junction reads would hide the rest

/** Each point is the weighted mean of `joined` of the rows. */
function targetPoints(frame, bins, rows) {
  const joined = Math.max(Math.ceil(rows.length / MAX_TARGET_POINTS), 1);
  const points = sequence(Math.ceil(rows.length / joined), (index) => {
    const own = rows.slice(index * joined, (index + 1) * joined);
    const weights = own.map((row) => weightOf(bins, row) || 0);
    const twice = (valueAt) => 2 * mean(own.map(valueAt), (offset) => weights[offset]);
    return {
      place: frame.middle(own[(own.length - 1) >> 1]),
      copies: twice((row) => bins.ratios[row] * bins.normals[row]),
      normal: twice((row) => bins.normals[row]),
      bar: (2 * ERROR_BAR) / Math.sqrt(weights.reduce((sum, weight) => sum + weight)),
    };
  });
  return { points, joined };
}

/** Whole copies that hold the subject and nine in ten targets, so that a stray one squeezes no call. */
function topOf(points, isInside) {
  const known = points.filter((point) => !Number.isNaN(point.copies));
  const sorted = Float32Array.from(known, (point) => point.copies).sort();
  const inside = known.filter(isInside).map((point) => point.copies);
  return Math.max(Math.ceil(1.1 * Math.max(sorted.at(-1 - Math.floor(sorted.length / 10)) ?? 0, ...inside)), LEAST_TOP);
}

function drawErrorBars(plot, points, colourOf, alpha) {
  const [width, size] = points.length <= FEW_POINTS ? [1.5, alpha < 1 ? 4 : 6] : [0.7, 3];
  for (const point of points.filter(({ copies }) => !Number.isNaN(copies))) {
    const { place, copies, bar } = point;
    const top = plot.y(copies + bar);
    Object.assign(plot.pen, { fillStyle: colourOf(point), globalAlpha: 0.55 * alpha });
    plot.pen.fillRect(plot.x(place) - width / 2, top, width, plot.y(Math.max(copies - bar, 0)) - top);
    plot.pen.globalAlpha = alpha;
    plot.points([copies], () => place, colourOf(point), size);
  }
  plot.pen.globalAlpha = 1;
}

/** Returns the entries of a legend. */
function drawCopies(frame, bins, name, factor, height) {
  const [others, targets] = [0, 1].map((kind) =>
    targetPoints(
      frame,
      bins,
      frame.rows.filter((row) => bins.onTarget[row] === kind),
    ),
  );
  const [left, right] = frame.span(frame.subject);
  const isInside = ({ place }) => place >= left && place <= right;
  const colour = TYPE_COLOURS[frame.subject.type] ?? INK;
  const top = topOf(targets.points, isInside);
  const joined = factor * targets.joined;
  const each = joined > 1 ? `the mean of ${formatValue(joined)} targets` : "a target";
  const title = bins.role ? name : `${name} · a point is ${each}, with its 95% interval`;
  const plot = frame.panel({ title, label: "Copies", y: [-0.07 * top, top], height });
  plot.yTicks(ticks(0, top, Math.min(top, height / 18)));
  const known = targets.points.filter(({ normal }) => !Number.isNaN(normal));
  plot.pen.setLineDash([4, 3]);
  plot.line(
    known.map(({ normal }) => normal),
    (index) => known[index].place,
    GREY,
    1,
  );
  plot.pen.setLineDash([]);
  const colourOf = (point) => (isInside(point) ? colour : INK);
  drawErrorBars(plot, others.points, colourOf, 0.25);
  drawErrorBars(plot, targets.points, colourOf, 1);
  const skipped = targets.points.filter(({ copies }) => Number.isNaN(copies));
  for (const { place } of skipped) plot.text("✕", plot.x(place), plot.bottom - 6, "center", undefined, PINK);
  const keys = [["normal copies (dashed)", GREY]];
  if (others.points.length) keys.push(["off-target bins (faint)", `${INK}40`]);
  if (skipped.length) keys.push(["✕ not callable", PINK]);
  return keys;
}

/** Each run of targets of one name, with its ends on the axis. */
function nameRuns(frame) {
  const runs = [];
  for (const row of frame.rows.filter((each) => frame.bins.onTarget[each])) {
    const [left, right] = frame.room(row);
    const name = frame.bins.labels[row];
    if (runs.at(-1)?.name === name) runs.at(-1).right = right;
    else runs.push({ name, left, right });
  }
  return runs.filter((run) => run.name);
}

/** A name lies under its targets if it fits there. Otherwise it stands, if there is room. */
function drawNames(frame, runs) {
  const ruler = frame.ruler();
  const labels = runs.map(({ name, ...ends }) => {
    const [left, right] = [ruler.x(ends.left), ruler.x(ends.right)];
    const lies = ruler.width(name) + 6 <= right - left;
    const letters = [...name];
    const text = lies || letters.length <= MAX_UPRIGHT ? name : `…${letters.slice(1 - MAX_UPRIGHT).join("")}`;
    return { text, lies, left, right, height: lies ? 12 : ruler.width(text) };
  });
  const height = Math.ceil(Math.max(...labels.map((label) => label.height))) + 6;
  const plot = frame.panel({ label: "", height, bottom: 0 });
  plot.canvas.ariaLabel = `Targets: ${runs.map((run) => run.name).join(", ")}`;
  let free = 0;
  for (const { text, lies, left, right } of labels) {
    const middle = (left + right) / 2;
    plot.pen.fillStyle = GREY;
    plot.pen.fillRect(left + 1.5, plot.top - 1, Math.max(right - left - 3, 1), 2);
    if (lies) plot.text(text, middle, plot.top + 11, "center");
    else if (middle - 5.5 >= free) plot.upright(text, middle, plot.top + 5, "right");
    else continue;
    free = lies ? right : middle + 5.5;
  }
}

function drawTargets(frame, { people, factor }, sample) {
  const keys = people.flatMap((bins) => [
    ...drawCopies(frame, bins, sample.nameOf(bins.role), factor, bins.role ? 76 : 150),
    ...drawJunctions(frame, bins.junctions, frame.rows.length <= MAX_LONE_TARGETS),
  ]);
  const runs = nameRuns(frame);
  if (runs.length && runs.length <= MAX_NAMES) drawNames(frame, runs);
  return keys;
}
