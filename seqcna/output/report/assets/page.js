const LEADING_MEASURES = ["purity", "ploidy", "doubled"]; // in the table of a cohort
const main = document.querySelector("main");
const readJson = (id) => JSON.parse(document.getElementById(id).textContent);
const report = readJson("report");
let redraw = () => {}, redrawTumour = () => {}; // apart, as only the first depends on the selected call

function field(label, key, help = "") {
  return { label, help, value: (call) => call[key] };
}

function callColumns(contigs) {
  const rank = new Map(contigs.map((name, index) => [name, index]));
  return [
    { label: "Region", left: true, value: (call) => rank.get(call.chrom) * 2 ** 31 + call.start, show: formatRegion },
    { ...field("Type", "type"), show: (call) => swatch(TYPE_COLOURS[call.type], call.type) },
    { label: "Length", value: (call) => call.end - call.start, show: (call) => formatLength(call.end - call.start) },
    field("Origin", "origin", "Germline if the matched normal has it too"),
    { ...field("In tumour", "tumour_copies", "Major+minor copies, or their total, in a tumour cell with the event"), show: tumourCopies },
    field("Copies", "copy_number", "Mean copies per cell"),
    field("Fraction", "cell_fraction", "Share of cells that carry the event"),
    field("Quality", "quality", "Phred-scaled; comparable between calls of one detector"),
    field("Targets", "targets", "The targets that the call covers"),
    field("Genes", "genes"),
    field("ISCN", "iscn"),
    field("Parent", "parent", "Whose copy was lost, gained or doubled"),
    { label: "Inheritance", value: (call) => call.inheritance?.replace("_", " ") },
    field("log2", "log2", "Log2 ratio of the total-copy signal"),
    field("BAF shift", "baf_shift", "Shift of the B-allele frequency at heterozygous markers"),
    field("Markers", "n_markers", "Bins, targets or SNPs in the event"),
    field("Junction reads", "junction_reads", "Fragments that span the event's junction"),
    field("Detector", "detector"),
    field("Note", "note"),
  ];
}

/** A region keeps the calls that overlap it; other words must all be somewhere in a call's text. */
function matcher(query) {
  const bare = (chrom) => chrom.toLowerCase().replace(/^chr/, "");
  const region = /^(.+):([\d,]+)-([\d,]+)$/.exec(query.trim());
  if (region) {
    const [start, end] = region.slice(2).map((digits) => Number(digits.replaceAll(",", "")));
    return (call) => bare(call.chrom) === bare(region[1]) && call.start < end && call.end >= start;
  }
  const words = query.toLowerCase().split(/\s+/);
  return (call) => {
    const text = [formatRegion(call), ...Object.values(call).filter((each) => typeof each === "string")].join(" ");
    return words.every((word) => text.toLowerCase().includes(word));
  };
}

function callFilters(table, calls) {
  const types = Object.keys(TYPE_COLOURS).filter((type) => calls.some((call) => call.type === type));
  const search = element("input", { id: "search", type: "search", placeholder: "gene, word or 1:100-900" });
  const type = element("select", { id: "type" }, new Option("all", ""), ...types.map((name) => new Option(name)));
  const [length, quality] = ["length", "quality"].map((id) => element("input", { id, type: "number", min: 0 }));
  const count = element("span", { className: "note", role: "status" }, counted(calls.length, "call"));
  const oninput = () => {
    const matches = matcher(search.value);
    const large = (call) => call.end - call.start >= 1000 * length.value && (call.quality ?? 0) >= quality.value;
    table.filter((call) => (!type.value || call.type === type.value) && large(call) && matches(call));
    redraw();
    count.textContent = `${formatValue(table.shown.length)} of ${counted(calls.length, "call")}`;
  };
  const inputs = Object.entries({ Find: search, Type: type, "Least kb": length, "Least quality": quality });
  const labels = inputs.map(([words, input]) => element("label", {}, `${words} `, input));
  return element("div", { className: "controls", oninput }, ...labels, count);
}

function measureTable(qc) {
  const rows = Object.entries(qc).map(([name, value]) => [name, formatValue(value), report.meanings[name] ?? ""]);
  return plainTable(["Measure", "Value", "Meaning"], rows, "measures");
}

function showCalls(summary, data) {
  const calls = data.rows.map((row, index) => ({
    ...Object.fromEntries(data.columns.map((name, column) => [name, row[column]])),
    picture: data.pictures[index],
    span: data.spans[index], // in bins of the overview; null on a contig that it lacks
  }));
  const overview = element("div", { id: "overview" }), evidence = element("div", { id: "evidence" });
  const columns = callColumns([...new Set(calls.map((call) => call.chrom))]);
  if (data.pictures.includes(null)) columns.push({ label: "Picture", value: (call) => (call.picture ? "yes" : "no picture") });
  const filled = columns.filter((column) => calls.some((call) => column.value(call) != null));
  const table = new Table(filled, calls, { select: () => redraw() });
  redraw = () => {
    if (data.overview) drawOverview(overview, data.overview, table.shown, table.selected, (call) => table.select(call));
    if (table.selected) drawEvidence(evidence, table.selected, summary.sample, data);
  };
  main.append(element("h2", {}, "Genome"), overview, element("h2", {}, "Calls"), ...data.notes.map(note));
  if (!calls.length) {
    main.append(element("p", {}, "No calls."));
    return redraw();
  }
  const help = note("Click a row, or use the arrow keys, to see its evidence. Positions are 1-based and inclusive.");
  const list = element("div", { id: "calls" }, table.node, help);
  main.append(callFilters(table, calls), element("div", { className: "review" }, list, evidence));
  table.select(calls[0], false);
}

function showSample(index) {
  const summary = report.samples[index];
  main.append(element("h2", { id: "sample" }, `Sample ${summary.sample}`), warningList(summary.warnings) ?? "");
  if (summary.calls != null) {
    const data = readJson(`sample-${index}`);
    if (data.tumour) redrawTumour = showTumour(main, data, summary.qc);
    else if (summary.qc.purity_limit != null) main.append(noTumour(summary.qc.purity_limit));
    showCalls(summary, data);
    if (data.skipped) showSkipped(main, data.skipped);
    redrawTumour();
  }
  if (Object.keys(summary.qc).length) main.append(element("h2", {}, "Quality control"), measureTable(summary.qc));
}

function showCohort() {
  const { samples } = report, heat = element("div", { id: "heat" });
  const address = (sample) => sample.page ?? `#${samples.indexOf(sample) + 1}`;
  const open = (sample) => location.assign(address(sample));
  const link = (sample) => element("a", { href: address(sample), tabIndex: -1 }, sample.sample);
  const measured = new Set(samples.flatMap((sample) => Object.keys(sample.qc)));
  const names = [...new Set([...LEADING_MEASURES.filter((name) => measured.has(name)), ...measured])];
  const columns = [
    { ...field("Sample", "sample"), show: link },
    { label: "Status", value: (sample) => (sample.calls == null ? "failed" : sample.warnings.length ? "warning" : "ok") },
    field("Calls", "calls"),
    ...names.map((name) => ({ label: name, help: report.meanings[name], value: (sample) => sample.qc[name] })),
  ];
  const affected = new Map();
  for (const { sample, warnings } of samples) {
    for (const warning of warnings) affected.set(warning, [...(affected.get(warning) ?? []), sample]);
  }
  const who = (list) => (list.length === samples.length ? "All samples" : list.join(", "));
  main.append(warningList([...affected].map(([warning, list]) => `${who(list)}: ${warning}`)) ?? "");
  if (report.layout) {
    main.append(element("h2", {}, `${counted(samples.length, "sample")} along the genome`), heat);
    redraw = () => drawHeatMap(heat, report.layout, samples, open);
  }
  const meanings = names.map((name) => element("p", {}, element("b", {}, name), ` ${report.meanings[name] ?? ""}`));
  main.append(
    element("h2", {}, "Quality control"),
    new Table(columns, samples, { open }).node,
    note("Click a sample, or press Enter on its row, to review its calls."),
    element("details", {}, element("summary", {}, "What the measures mean"), ...meanings),
  );
  redraw();
}

function route() {
  const { samples } = report, index = samples.length === 1 ? 0 : Number(location.hash.slice(1)) - 1;
  const inside = samples[index] && !samples[index].page;
  const links = report.index ? [[report.index, "All samples"]] : [];
  if (inside && samples.length > 1) {
    links.push(["#", "All samples"]);
    if (index > 0) links.push([`#${index}`, `← ${samples[index - 1].sample}`]);
    if (index + 1 < samples.length) links.push([`#${index + 2}`, `${samples[index + 1].sample} →`]);
  }
  document.querySelector("nav").replaceChildren(...links.map(([href, words]) => element("a", { href }, words)));
  document.title = inside ? `${samples[index].sample} · seqcna report` : "seqcna report";
  main.replaceChildren();
  redraw = redrawTumour = () => {};
  if (inside) showSample(index);
  else showCohort();
}

document.querySelector("footer").append(`Made by seqcna ${report.command ?? ""} (version ${report.version}). Parameters and inputs are in run.json.`);
addEventListener("hashchange", route);
addEventListener("resize", () => redraw());
addEventListener("resize", () => redrawTumour());
route();
