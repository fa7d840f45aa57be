const SIDE_COLOURS = [GREY, BLUE, ORANGE];
const AXIS_ROOM = 36; // pixels under the last panel

function median(values) {
  const sorted = values.filter((value) => !Number.isNaN(value)).sort();
  return (sorted[(sorted.length - 1) >> 1] + sorted[sorted.length >> 1]) / 2;
}

function runningMedian(values, half) {
  return values.map((value, index) =>
    Number.isNaN(value) ? NaN : median(values.subarray(Math.max(index - half, 0), index + half + 1)),
  );
}

/** A range of log2 that holds all but outliers. */
function log2Range(values) {
  const sorted = values.filter(Number.isFinite).sort(), tail = Math.floor(sorted.length / 200);
  const low = Math.min(sorted[tail] ?? 0, -0.8), high = Math.max(sorted.at(-1 - tail) ?? 0, 0.8);
  return [Math.floor(2 * low) / 2, Math.ceil(2 * high) / 2];
}

/** Returns the entries of a legend. */
function drawJunctions(parent, panel, { junctions, fragments }, xAxis) {
  const drawn = junctions.length < fragments ? `, ${junctions.length} drawn` : "";
  const title = `Split or discordant: ${counted(fragments, "fragment")} with an end in view${drawn}`;
  const plot = panel(parent, { title, label: "Junctions", height: 56, bottom: AXIS_ROOM });
  const types = junctions.map(([start, end, gain], index, { length }) => {
    const type = gain ? "gain" : "loss";
    plot.arc(start, end, `${TYPE_COLOURS[type]}cc`, 1 - (0.7 * index) / length); // so that they can be counted
    return type;
  });
  xAxis(plot);
  return [...new Set(types)].map((type) => [`reads across a ${type}`, TYPE_COLOURS[type]]);
}

function drawDepth(parent, panel, call, depth, hasNormals, xAxis) {
  const at = (index) => depth.first + (index + 0.5) * depth.step;
  const [own, normals] = [depth.case, depth.normals].map(decode);
  const baseline = hasNormals ? "normals" : "expected (no normals)";
  const title = `Depth in bins of ${formatLength(depth.step)}; 1 is the usual depth of two copies`;
  const depths = panel(parent, { title, label: "Relative depth", y: depth.case.slice(0, 2), height: 120 }).yAxis();
  depths.line(normals, at, GREY, 1.4);
  depths.points(own, at, BLUE, 3);

  const log2 = own.map((value, index) => (normals[index] ? Math.max(Math.log2(value / normals[index]), -4) : NaN));
  const half = Math.min(Math.max(Math.round((call.end - call.start) / depth.step / 4), 1), 15);
  const ratio = panel(parent, { label: "log2 ratio", y: log2Range(log2), height: 110 }).yAxis();
  ratio.points(log2, at, `${BLUE}99`, 3);
  ratio.line(runningMedian(log2, half), at, INK);

  if (depth.mappability) {
    const mappability = panel(parent, { label: "Mappability", height: 52 });
    decode(depth.mappability).forEach((value, index) => {
      const top = mappability.y(value);
      mappability.band(at(index - 0.5), at(index + 0.6), "#c4c9cf", top, mappability.bottom - top);
    });
    mappability.yAxis(1);
  }

  const arcs = drawJunctions(parent, panel, depth, xAxis);
  const smooth = `running median of ${2 * half + 1} bins`;
  parent.append(legend([["case", BLUE], [baseline, GREY], [smooth, INK], ...arcs]));
}

function drawAlleles(parent, panel, call, names, sides, xAxis) {
  const { start, end, alleles } = call.picture, places = decodePlaces(alleles.places);
  const at = (index) => start + (((places[index] >> 2) + 0.5) / 2 ** 14) * (end - start);
  const ends = [start, call.start, call.end, end];
  const trend = (plot, parts, colour, width) =>
    parts.map(decode).forEach((means, part) => {
      const step = (ends[part + 1] - ends[part]) / means.length;
      const padded = [means[0], ...means, means.at(-1)]; // level out to the part's ends
      if (means.length) plot.line(padded, (index) => ends[part] + step * Math.min(Math.max(index - 0.5, 0), means.length), colour, width);
    });
  const y = log2Range(Float32Array.from(alleles.people.flatMap((person) => [...decode(person.log2)])));
  const family = element("div", { className: "family" }), size = places.length < 200 ? 3.4 : 2.2;
  const boxes = alleles.people.map((_, index) => (index ? family.appendChild(element("div")) : parent));
  alleles.people.forEach((person, index) => {
    if (index === 1) parent.append(family);
    const log2 = panel(boxes[index], { title: names[index], label: "LRR", y, height: index ? 70 : 110 }).yAxis();
    log2.points(decode(person.log2), at, "#59626d99", size);
    trend(log2, person.trend, INK);
    const baf = panel(boxes[index], { label: "BAF", height: index ? 90 : 160, bottom: AXIS_ROOM }).yAxis(index ? 2 : 5);
    const values = decode(person.baf);
    SIDE_COLOURS.forEach((colour, side) => {
      const own = values.map((value, marker) => ((places[marker] & 3) === side ? value : NaN));
      baf.points(own, at, side ? colour : `${colour}c0`, side && !index ? size + 1 : size);
    });
    if (!index && alleles.markers > 300) { // over fewer, the lines would hide the markers that they sum up
      alleles.trends.forEach((series) => trend(baf, series, "white", 4));
      alleles.trends.forEach((series, side) => trend(baf, series, SIDE_COLOURS[side + 1], 2));
    }
    xAxis(baf);
  });
  const used = sides.map((label, side) => [side ? label : "other markers", SIDE_COLOURS[side]]);
  const shown = `${formatValue(places.length)} of ${counted(alleles.markers, "marker")} in view are drawn.`;
  parent.append(
    legend([...used.filter((_, side) => places.some((place) => (place & 3) === side)), ["mean LRR", INK]]),
    note(`${shown} Lines are means of all, inside and outside the shaded call.`),
  );
}

function plotCommand(sample, call) {
  const quoted = (text) => (/^[\w.:-]+$/.test(text) ? text : `'${text.replaceAll("'", "'\\''")}'`);
  const flank = Math.ceil((call.end - call.start) / 2);
  const { picture } = call, around = [Math.max(call.start - flank, 0), call.end + flank];
  const [start, end] = picture ? (picture.region ?? [picture.start, picture.end]) : around;
  return `seqcna plot . --sample ${quoted(sample)} --region ${quoted(`${call.chrom}:${start + 1}-${end}`)} -o call.png`;
}

function drawEvidence(target, call, sample, data) {
  const copies = (text) => `${text} ${text === "1" ? "copy" : "copies"}`;
  const facts = [
    call.origin,
    call.targets && counted(call.n_markers, "target"),
    call.tumour_copies != null
      ? `${copies(tumourCopies(call))} per tumour cell`
      : call.copy_number != null && copies(formatValue(call.copy_number)),
    call.cell_fraction != null && `in ${Math.round(100 * call.cell_fraction)}% of cells`,
    call.parent && `the ${call.parent}'s copy`,
    call.inheritance?.replace("_", " "),
    call.junction_reads && counted(call.junction_reads, "junction read"),
    call.detector && `found by ${call.detector.replaceAll(",", ", ")}`,
    call.iscn,
    call.note,
  ];
  const heading = `${formatLength(call.end - call.start)} ${call.type} at ${formatRegion(call)}`;
  target.style.minHeight = `${target.offsetHeight}px`; // the page must not jump while it is redrawn
  target.replaceChildren(element("h3", {}, heading), note(facts.filter(Boolean).join(" · ")));
  const { picture } = call, [start, end] = picture?.call ?? [call.start, call.end];
  const placed = { ...call, start, end }; // on the picture's axis
  const xAxis = (plot) => (picture.ticks ? targetAxis(plot, picture.ticks, call.chrom) : plot.xAxis(call.chrom));
  const panel = (parent, options) => {
    const plot = new Plot(parent, { ...options, x: [picture.start, picture.end] });
    plot.band(start, end, "#f0e44238");
    return plot;
  };
  if (picture?.depth) drawDepth(target, panel, call, picture.depth, data.has_normals, xAxis);
  if (picture?.strip) drawTargets(target, panel, placed, picture.strip, xAxis);
  if (picture?.alleles) {
    drawAlleles(target, panel, placed, [sample, ...data.parents.map(([role, name]) => `${role}: ${name}`)], data.sides, xAxis);
  }
  if (call.targets) target.append(note(`Targets: ${call.targets.replaceAll(",", ", ")}`));
  if (call.genes) target.append(note(`Genes: ${call.genes.replaceAll(",", ", ")}`));
  const lead = picture ? "For a figure, run" : "This call has no picture here. To draw it, run";
  target.append(note(`${lead} this in the results folder:`), element("code", {}, plotCommand(sample, call)));
  target.style.minHeight = "";
}
