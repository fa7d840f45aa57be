// The page of all samples.

const LEADING_MEASURES = ["purity", "ploidy", "doubled", "sex", "detection_limit"];

function sampleAddress({ sample, page = "" }, state = {}) {
  const up = report.command === "workflow" ? page.split("/").length - 1 : 0;
  return page + addressOf({ ...state, sample, up });
}

/** Each warning once, with the samples that have it. */
function cohortWarnings(samples) {
  const affected = new Map();
  for (const { sample, warnings } of samples) {
    for (const warning of warnings) addTo(affected, warning, sample);
  }
  const who = (names) => (names.length === samples.length ? "All samples" : names.join(", "));
  return warningList([...affected].map(([warning, names]) => `${who(names)}: ${warning}`));
}

class CohortPage {
  constructor(main) {
    const { samples, meanings } = report;
    this.heat = element("div", { id: "heat" });
    this.open = (summary) => location.assign(sampleAddress(summary));
    const link = (summary) => element("a", { href: sampleAddress(summary), tabIndex: -1 }, summary.sample);
    const measured = new Set(samples.flatMap((summary) => Object.keys(summary.qc)));
    const names = [...new Set([...LEADING_MEASURES.filter((name) => measured.has(name)), ...measured])];
    const columns = [
      { ...field("Sample", "sample"), show: link },
      { label: "Status", value: statusOf },
      field("Calls", "calls"),
      ...names.map((name) => ({ label: name, help: meanings[name], value: (summary) => summary.qc[name] })),
    ];
    const sort = (order) => {
      this.show({ sort: order });
      writeAddress({ sort: order });
    };
    this.table = new Table(columns, samples, { open: this.open, sort });
    const explained = names.map((name) => element("p", {}, element("b", {}, name), ` ${meanings[name] ?? ""}`));
    main.append(
      cohortWarnings(samples),
      report.layout ? element("h2", {}, `${counted(samples.length, "sample")} along the genome`) : "",
      this.heat,
      element("h2", {}, "Quality control"),
      element("div", { id: "samples" }, this.table.node),
      note("Click a sample, or press Enter on its row, to review its calls."),
      element("details", {}, element("summary", {}, "What the measures mean"), ...explained),
    );
    this.resize();
  }

  show(state) {
    this.table.list(() => true, state.sort);
  }

  resize() {
    if (report.layout) drawHeatMap(this.heat, report.layout, report.samples, this.open);
  }
}
