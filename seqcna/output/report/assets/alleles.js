// The panels of LRR and BAF at markers.

const SIDE_COLOURS = [GREY, BLUE, ORANGE];
const MAX_MARKERS = 4000; // drawn; the lines of means have all
const TREND_BINS = 16; // in each part of a line of means at most
const TREND_MARKERS = 25; // in each of them on average
const LEAST_MEAN = 3; // markers
const LONG_CALL = 0.02; // of the view
const GAP_SPACINGS = 30; // mean distances between markers; no line crosses a wider gap
const FEW_MARKERS = 300; // over fewer, lines of BAF would hide the markers that they sum up

/** The markers in view, each with its place on the axis. `parts` are their rows between long calls' ends and gaps. */
function markersInView(frame, alleles, calls) {
  const { view, subject } = frame;
  const [first, last] = rowsIn(alleles, view);
  const rowAt = (base) => clamp(countBelow(alleles.starts, base), first, last) - first;
  const long = calls.filter((call) => overlaps(call, view) && lengthOf(call) > LONG_CALL * lengthOf(view));
  const ends = [view, subject, ...long].flatMap(({ start, end }) => [rowAt(start), rowAt(end)]);
  const places = alleles.starts.slice(first, last).map((base) => frame.place(base));
  const widest = (frame.range[1] - frame.range[0]) * Math.max(LONG_CALL, GAP_SPACINGS / places.length);
  const gaps = sequence(places.length, (row) => row).filter((row) => places[row] - places[row - 1] > widest);
  const cuts = Int32Array.from([...ends, ...gaps]).sort();
  return {
    parts: sequence(cuts.length - 1, (index) => [cuts[index], cuts[index + 1]]),
    inside: [rowAt(subject.start), rowAt(subject.end)],
    places,
    cut: (values) => values.subarray(first, last),
  };
}

/** A line of means for each part, so that none blurs a call's ends. It reaches only as far as its markers. */
function drawTrend(plot, values, { parts, places }, colour, width) {
  for (const [first, last] of parts) {
    const rows = sequence(last - first, (index) => first + index).filter((row) => !Number.isNaN(values[row]));
    if (rows.length < LEAST_MEAN) continue;
    const count = clamp(Math.floor(rows.length / TREND_MARKERS), 1, TREND_BINS);
    for (let index = 0; index < count; index++) {
      const own = rows.slice(
        Math.floor((index * rows.length) / count),
        Math.floor(((index + 1) * rows.length) / count),
      );
      const level = mean(own.map((row) => values[row]));
      plot.band(places[own[0]], places[own.at(-1)], colour, plot.y(level) - width / 2, width);
    }
  }
}

function drawMarkers(plot, values, { places }, colour, extraSize = 0) {
  const stride = Math.ceil(places.length / MAX_MARKERS);
  const drawn = values.filter((_, index) => index % stride === 0);
  plot.points(drawn, (index) => places[index * stride], colour, (places.length < 200 ? 3.4 : 2.2) + extraSize);
}

function drawLrr(frame, log2, markers, name, height) {
  const level = smoothMedian(log2.subarray(...markers.inside));
  const y = log2Range(log2, [level, -0.7, 0.5]);
  const plot = frame.panel({ title: levelTitle(frame, name, level, "LRR"), label: "LRR", y, height }).yAxis(4);
  drawMarkers(plot, log2, markers, "#59626d99");
  drawTrend(plot, log2, markers, INK, 1.6);
}

/** Markers are coloured by the parent or the haplotype that has their B allele. */
function drawBaf(frame, baf, sides, markers, { isOwn, title }) {
  const plot = frame.panel({ title, label: "BAF", height: isOwn ? 90 : 42 }).yAxis(2);
  const bySide = SIDE_COLOURS.map((_, side) => baf.map((value, index) => (sides[index] === side ? value : Number.NaN)));
  bySide.forEach((values, side) => {
    drawMarkers(plot, values, markers, side ? SIDE_COLOURS[side] : `${GREY}c0`, side && isOwn ? 1 : 0);
  });
  if (!isOwn || baf.length < FEW_MARKERS) return;
  for (const side of [1, 2]) {
    drawTrend(plot, bySide[side], markers, "white", 4);
    drawTrend(plot, bySide[side], markers, SIDE_COLOURS[side], 2);
  }
}

/** Beside depth, a marker's LRR is that depth again, so it is left out. Returns the entries of a legend. */
function drawAlleles(frame, alleles, sample, withLrr) {
  const markers = markersInView(frame, alleles, sample.calls);
  if (!markers.places.length) return [];
  const sides = markers.cut(alleles.side);
  const thinning = alleles.factor * Math.ceil(markers.places.length / MAX_MARKERS);
  for (const { role, baf, log2 } of alleles.people) {
    const name =
      sample.nameOf(role) + (thinning > 1 && !role ? ` (one marker in ${formatValue(thinning)} is drawn)` : "");
    if (withLrr) drawLrr(frame, markers.cut(log2), markers, name, role ? 46 : 80);
    drawBaf(frame, markers.cut(baf), sides, markers, { isOwn: !role, title: withLrr ? "" : name });
  }
  const used = [1, 2].filter((side) => sides.includes(side)).map((side) => [alleles.sides[side], SIDE_COLOURS[side]]);
  return withLrr ? [...used, ["mean LRR", INK]] : used;
}
