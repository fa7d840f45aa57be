// The panels of depth on a grid, and of junction reads. Each function returns the entries of a legend.

const MAX_BINS = 400;
const MAX_ARCS = 30;
const CARRIER_LEVELS = { loss: -1, gain: Math.log2(1.5) };

const log2Of = (ratio) => Math.max(Math.log2(ratio), LOWEST_LOG2);

/** The bins of a view, joined to at most MAX_BINS. */
function joinedBins(bins, view) {
  const [first, last] = rowsIn(bins, view);
  const factor = Math.max(Math.ceil((last - first) / MAX_BINS), 1);
  const means = (values, weightAt) =>
    values &&
    sequence(Math.ceil((last - first) / factor), (index) => {
      const row = first + index * factor;
      return mean(values.subarray(row, Math.min(row + factor, last)), (offset) => weightAt(row + offset));
    });
  return {
    step: factor * bins.step,
    at: (index) => bins.starts[first] + (index + 0.5) * factor * bins.step,
    ratios: means(bins.ratios, (row) => weightOf(bins, row)),
    normals: means(bins.normals, () => 1),
    mappability: means(bins.mappability, () => 1),
  };
}

function runningMedian(values, half) {
  return values.map((value, index) =>
    Number.isNaN(value) ? value : median(values.slice(Math.max(index - half, 0), index + half + 1)),
  );
}

function levelTitle(frame, name, level, measure) {
  if (!overlaps(frame.subject, frame.view)) return name;
  if (Number.isNaN(level)) return `${name} · little or no signal where shaded`;
  const value = level <= LOWEST_LOG2 ? `${LOWEST_LOG2} or less` : formatLog2(level);
  return `${name} · median ${measure} ${value} where shaded`;
}

/** Each person has their own scale, which has room for a carrier of the call. */
function drawRatios(frame, bins, name, height) {
  const { subject } = frame;
  const { ratios, at, step } = joinedBins(bins, frame.view);
  const log2 = ratios.map(log2Of);
  const half = clamp(Math.round(lengthOf(subject) / step / 4), 1, 15);
  const medians = runningMedian(log2, half);
  const level = overlaps(subject, frame.view) ? log2Of(medianRatio(bins, subject)) : Number.NaN;
  const carrier = subject["@is_mosaic"] ? 0 : CARRIER_LEVELS[subject.type];
  const y = log2Range(log2, [level, carrier, ...medians]);
  const title = `${levelTitle(frame, name, level, "log2")} · bins of ${formatLength(step)}`;
  const plot = frame.panel({ title, label: "log2 ratio", y, height }).yAxis(4);
  plot.points(log2, at, `${BLUE}99`, 3);
  plot.line(medians, at, INK, 1.2);
  if (!Number.isNaN(level)) plot.band(...frame.span(subject), ORANGE, plot.y(level) - 1, 2);
  return [
    ["running median", INK],
    ["median where shaded", ORANGE],
  ];
}

function drawRelativeDepth(frame, { ratios, normals, at }, hasNormals) {
  const own = ratios.map((ratio, index) => ratio * normals[index]);
  const inside = own.filter((_, index) => at(index) >= frame.subject.start && at(index) < frame.subject.end);
  const levels = [median(inside), median(own), median(normals), 1].filter(Number.isFinite);
  const y = [0, Math.ceil(1.7 * Math.max(...levels))]; // a pile-up must not flatten the rest
  const plot = frame.panel({ title: "Depth, where 1 is that of two copies", label: "Depth", y, height: 56 }).yAxis(3);
  plot.line(normals, at, GREY, 1.4);
  plot.points(own, at, BLUE, 2.6);
  return [[hasNormals ? "normals" : "expected (no normals)", GREY]];
}

function drawMappability(frame, { mappability, at }) {
  const plot = frame.panel({ label: "Map.", title: "", height: 24 });
  plot.canvas.ariaLabel = "Mappability";
  mappability.forEach((value, index) => {
    const top = plot.y(value);
    plot.band(at(index - 0.5), at(index + 0.6), "#c4c9cf", top, plot.bottom - top);
  });
  plot.yAxis(1);
  return [["mappability", "#c4c9cf"]];
}

/** Nothing for an input without reads. */
function drawJunctions(frame, junctions, withLone) {
  if (!junctions) return [];
  const { view } = frame;
  const isInView = (base) => base >= view.start && base <= view.end;
  const rows = withLone ? junctions.rows : junctions.rows.slice(0, junctions.supported);
  const found = rows.filter(([start, length]) => isInView(start) || isInView(start + length));
  const isCounted = junctions.are_all || (!withLone && junctions.supported <= junctions.rows.length);
  const number = `${isCounted ? "" : "at least "}${counted(found.length, "fragment")}`;
  const which = withLone ? "with an end in view" : "that agree with another";
  const title = found.length || isCounted ? `${number} ${which}` : "this page holds none here; seqcna plot has all";
  const plot = frame.panel({ title: `Split or discordant: ${title}`, label: "", height: found.length ? 28 : 1 });
  return found.slice(0, MAX_ARCS).map(([start, length, isGain], index, drawn) => {
    const type = isGain ? "gain" : "loss";
    const rise = 1 - (0.7 * index) / drawn.length; // so that they can be counted
    plot.arc(frame.place(start), frame.place(start + length), `${TYPE_COLOURS[type]}cc`, rise);
    return [`reads across a ${type}`, TYPE_COLOURS[type]];
  });
}

/** The sample, then its parents, then what explains the sample's depth. */
function drawDepth(frame, { people }, sample) {
  const withLone = lengthOf(frame.view) <= ALL_JUNCTIONS;
  const keys = people.flatMap((bins) => [
    ...drawRatios(frame, bins, sample.nameOf(bins.role), bins.role ? 56 : 90),
    ...drawJunctions(frame, bins.junctions, withLone),
  ]);
  const joined = joinedBins(people[0], frame.view);
  if (joined.normals) keys.push(...drawRelativeDepth(frame, joined, sample.data.has_normals));
  if (joined.mappability) keys.push(...drawMappability(frame, joined));
  return keys;
}
