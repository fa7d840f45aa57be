// A tumour's fit and copies, from tumour.py.

function tumourFacts(tumour, qc) {
  const [[purity, ploidy, probability]] = tumour.fits;
  const measure = (name, show = formatValue) => [name, qc[name] == null ? null : show(qc[name])];
  const facts = Object.entries({
    Purity: ["purity", purity],
    Ploidy: ["ploidy", ploidy],
    "Genome doubled": ["doubled", tumour.doubled ? "yes" : "no"],
    "Probability of fit": ["fit_probability", probability],
    "Genome altered": measure("altered_share", percent),
    "Genome in LOH": measure("loh_share", percent),
    "HRD sum": measure("hrd_sum"),
    "HRD: long LOH": measure("hrd_loh"),
    "HRD: telomeric imbalance": measure("hrd_telomeric_imbalance"),
    "HRD: large transitions": measure("hrd_large_transitions"),
  });
  const tiles = facts.map(([label, [name, value]]) => value && tile(label, value, { title: report.meanings[name] }));
  return element("dl", { id: "tumour", className: "facts" }, ...tiles);
}

function closeCall([, [purity, ploidy, probability]]) {
  const rival = `purity ${purity} with ploidy ${ploidy} also fits (probability ${probability})`;
  const words = ` ${rival}. The copies and scores are those of the first fit.`;
  return element("p", { id: "close-call" }, element("b", {}, "A close call:"), words);
}

function noTumour(limit) {
  if (limit == null) return "";
  const reach = `The loss of one copy over 30 Mb would have shown at a purity of ${percent(limit)} or more.`;
  const caveat = "A tumour below that purity, or without changes in copy number, is not ruled out.";
  return element("p", { id: "no-tumour" }, element("b", {}, "No tumour cells were found."), ` ${reach} ${caveat}`);
}

function drawProfile(parent, shape, { bars, top, beyond, colours, offsets }) {
  parent.replaceChildren();
  const layout = new Layout(shape),
    y = [-0.1 * top, 1.1 * top + (beyond.length ? 0.8 : 0)];
  const plot = new Plot(parent, { label: "Copies per tumour cell", x: [0, layout.size], y, height: 160, bottom: 20 });
  layout.stripe(plot).yTicks(ticks(0, top, top));
  const level = (copies, kind) => plot.y(Math.min(copies, top + 0.5) + offsets[kind] * top);
  const bar = (start, end, ...rest) => plot.band(start, Math.max(end, start + layout.size / 700), ...rest);
  const subclonal = bars.filter(([, , , , subclone]) => subclone != null);
  for (const [start, end, kind, copies, subclone, mean] of subclonal) {
    const main = level(copies, kind);
    bar(start, end, colours.step, main, level(subclone, kind) - main);
    bar(start, end, colours.share, main, level(mean, kind) - main);
    bar(start, end, colours[kind], level(subclone, kind) - 0.5, 1);
  }
  for (const [start, end, kind, copies] of bars) bar(start, end, colours[kind], level(copies, kind) - 2, 4);
  for (const [at, number] of beyond) {
    plot.text("▲", plot.x(at), level(Infinity, "major") - 1, "center", undefined, RED);
    plot.text(number, plot.x(at), level(Infinity, "major") - 12, "center");
  }
  layout.label(plot);
  const kinds = Object.keys(offsets).filter((kind) => bars.some((each) => each[2] === kind));
  const keys = kinds.map((kind) => [`${kind} copies`, colours[kind]]);
  if (subclonal.length) {
    keys.push(["step to a subclone (thin line)", colours.step], ["its share of tumour cells", colours.share]);
  }
  const amplified = beyond.length ? "▲ marks copies beyond the axis; of neighbours, the highest is numbered. " : "";
  parent.append(legend(keys), note(`${amplified}Each segment, with its subclone's share, is in allele_copies.tsv.`));
}

function drawLandscape(parent, { landscape, fits }) {
  parent.replaceChildren();
  const { purity_edges: rows, ploidy_edges: columns, odds } = landscape;
  const x = landscape.ploidy_range,
    y = [0, 1.05];
  const plot = new Plot(parent, { label: "Purity", x, y, height: 250, bottom: AXIS_ROOM });
  const colour = (shade) => `color-mix(in srgb, ${landscape.colour} ${Math.round(100 * shade)}%, white)`;
  decode(landscape.shades).forEach((shade, index) => {
    const row = Math.floor(index / (columns.length - 1)),
      column = index % (columns.length - 1);
    const [left, right] = [column, column + 1].map((edge) => Math.round(plot.x(columns[edge])));
    const [bottom, top] = [row, row + 1].map((edge) => Math.round(plot.y(rows[edge])));
    plot.pen.fillStyle = colour(shade);
    plot.pen.fillRect(left, top, right - left, bottom - top);
  });
  plot.yAxis(6).xTicks("Ploidy");
  for (const [index, [purity, ploidy]] of [...fits.entries()].reverse()) {
    plot.disc(String(index + 1), Number(ploidy), Number(purity), ...(index ? ["white", INK] : [INK, "white"]));
  }
  const keys = odds
    .slice(0, -1)
    .map((below, index) => [index ? `${below} lower in log odds` : "best cell", colour(1 - index / (odds.length - 1))]);
  parent.append(legend(keys));
}

function fitTable(fits) {
  const rows = fits.map(([purity, ploidy, probability], index) => [
    String(index + 1),
    purity,
    ploidy,
    probability,
    element("code", {}, `--purity ${purity} --ploidy ${ploidy}`),
  ]);
  return element(
    "div",
    { id: "fits" },
    plainTable(["Fit", "Purity", "Ploidy", "Probability", "To refit"], rows),
    note("The shading is a coarse, blurred grid. The numbered fits are refined from it, and they are the answer."),
    note("To see another fit's copies, run the command again with its options. Either of the two may be given alone."),
    note("They apply to every tumour of a run, so give only this sample and any matched normal."),
  );
}

/** `summary` belongs at the top of a page, and `fits` further down. */
class TumourSections {
  constructor({ tumour, overview }, qc) {
    Object.assign(this, { tumour, overview });
    this.profile = element("div", { id: "profile", className: "screen" });
    this.landscape = element("div", { id: "landscape" });
    this.summary = element(
      "div",
      {},
      tumourFacts(tumour, qc),
      tumour.is_close_call && closeCall(tumour.fits),
      this.profile,
    );
    const fits = element("div", { className: "review" }, this.landscape, fitTable(tumour.fits));
    this.fits = element("div", {}, element("h2", {}, "Fits of purity and ploidy"), fits);
  }

  draw() {
    if (this.tumour.profile) drawProfile(this.profile, this.overview, this.tumour.profile);
    drawLandscape(this.landscape, this.tumour);
  }
}
