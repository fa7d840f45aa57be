const FEW_POINTS = 80; // more get small marks
const MAX_UPRIGHT = 22; // characters of a name that stands

/** Bars, then dots. A value beyond the axis is a triangle at its top. */
function drawPoints(plot, points, colourAt, alpha) {
  const places = decodePlaces(points.places), bars = decode(points.bars), { pen } = plot;
  const [width, radius] = places.length <= FEW_POINTS ? [1.5, alpha < 1 ? 2.2 : 3.2] : [0.7, 1.5];
  decode(points.copies).forEach((value, index) => {
    if (Number.isNaN(value)) return;
    const x = plot.x(places[index]), top = plot.y(value + bars[index]);
    Object.assign(pen, { fillStyle: colourAt(places[index]), globalAlpha: 0.55 * alpha });
    pen.fillRect(x - width / 2, top, width, plot.y(Math.max(value - bars[index], 0)) - top);
    pen.globalAlpha = alpha;
    if (value >= 0.999 * points.copies[1]) return plot.text("▲", x, plot.top, "center", undefined, pen.fillStyle);
    pen.beginPath();
    pen.arc(x, plot.y(value), radius, 0, 2 * Math.PI);
    pen.fill();
  });
  pen.globalAlpha = 1;
}

/** A name lies under its targets if it fits there. Otherwise it stands, if there is room. */
function drawNames(parent, panel, names) {
  const probe = panel(parent, { label: "", height: 1 }), width = (text) => probe.pen.measureText(text).width;
  const labels = names.map(([name, left, right]) => {
    const lies = width(name) + 6 <= probe.x(right) - probe.x(left), letters = [...name];
    const text = lies || letters.length <= MAX_UPRIGHT ? name : `${letters.slice(0, MAX_UPRIGHT - 1).join("")}…`;
    return { text, lies, left: probe.x(left), right: probe.x(right), height: lies ? 12 : width(text) };
  });
  probe.canvas.remove();
  const plot = panel(parent, { label: "", height: Math.ceil(Math.max(...labels.map((each) => each.height))) + 6, bottom: 0 });
  plot.canvas.ariaLabel = `Targets: ${names.map(([name]) => name).join(", ")}`;
  let free = 0;
  for (const { text, lies, left, right } of labels) {
    const middle = (left + right) / 2;
    plot.pen.fillStyle = GREY;
    plot.pen.fillRect(left + 1.5, plot.top - 1, Math.max(right - left - 3, 1), 2);
    if (!lies && middle - 5.5 < free) continue;
    plot.pen.save();
    plot.pen.translate(middle, plot.top + (lies ? 11 : 5));
    plot.pen.rotate(lies ? 0 : -Math.PI / 2);
    plot.text(text, 0, 0, lies ? "center" : "right");
    plot.pen.restore();
    free = lies ? right : middle + 5.5;
  }
}

/** `call` has its ends on the picture's axis. */
function drawTargets(parent, panel, call, strip, xAxis) {
  const { targets, off_target: others } = strip, top = targets.copies[1], colour = TYPE_COLOURS[call.type];
  const each = targets.joined > 1 ? `the mean of ${formatValue(targets.joined)} targets` : "a target";
  const title = `Each point is ${each}, with a bar for its 95% interval`;
  const plot = panel(parent, { title, label: "Copies", y: [-0.07 * top, top], height: 210 }).yTicks(ticks(0, top, Math.min(top, 8)));
  const places = decodePlaces(targets.places), normal = decode(targets.normal_copies);
  const known = places.map((place, index) => [place, normal[index]]).filter(([, copies]) => !Number.isNaN(copies));
  plot.pen.setLineDash([4, 3]);
  plot.line(known.map(([, copies]) => copies), (index) => known[index][0], GREY, 1);
  plot.pen.setLineDash([]);
  const colourAt = (place) => (place >= call.start && place <= call.end ? colour : INK);
  drawPoints(plot, others, colourAt, 0.25);
  drawPoints(plot, targets, colourAt, 1);
  const skipped = places.filter((_, index) => Number.isNaN(normal[index]));
  for (const place of skipped) plot.text("✕", plot.x(place), plot.bottom - 6, "center", undefined, PINK);
  if (strip.names.length) drawNames(parent, panel, strip.names);
  const arcs = drawJunctions(parent, panel, strip, xAxis);
  const keys = [["in the call", colour], ["beside it", INK], ["normal copies (dashed)", GREY]];
  if (others.places) keys.push(["off-target bins (faint)", `${INK}40`]);
  if (skipped.length) keys.push(["✕ not callable", PINK]);
  parent.append(legend([...keys, ...arcs]));
}

/** Labels the targets that `marks` give as [place, start], as far as they fit. */
function targetAxis(plot, marks, chrom) {
  let free = 0;
  for (const [place, start] of marks) {
    const words = formatValue(start), half = plot.pen.measureText(words).width / 2;
    const middle = Math.min(plot.x(place), plot.right + 8 - half);
    if (middle - half < free) continue;
    plot.band(place, place, INK, plot.bottom, 4);
    plot.text(words, middle, plot.bottom + 12, "center");
    free = middle + half + 8;
  }
  plot.text(`Start on ${chrom} (bp); targets are evenly spaced`, (plot.left + plot.right) / 2, plot.bottom + 27, "center");
}

function showSkipped(parent, { count, reasons, rows, file }) {
  const section = element("div", { id: "skipped" }, element("h2", {}, "Targets that are not callable"));
  parent.append(section);
  if (!count) return section.append(element("p", {}, "None: every target could be judged."));
  const causes = reasons.map(([reason, number]) => `${reason} (${formatValue(number)})`).join(", ");
  const listed = rows.length < count ? `The first ${formatValue(rows.length)}` : "The list";
  const table = new Table(
    [
      { label: "Region", left: true, value: (row) => row.index, show: formatRegion },
      { label: "Name", value: (row) => row.name },
      { label: "Reason", value: (row) => row.reason },
    ],
    rows.map(([chrom, start, end, name, reason], index) => ({ index, chrom, start, end, name, reason: reasons[reason][0] })),
    {},
  );
  section.append(
    element("p", {}, `${counted(count, "target")} could not be judged, so a change there may be missed: ${causes}.`),
    element("details", { open: count <= 20 }, element("summary", {}, listed), table.node),
    note(`All are in ${file}.`),
  );
}
