// Whether a sample can be trusted, and what could have been seen in it.

const HEADLINE_MEASURES = {
  sex: ["Sex", formatValue],
  detection_limit: ["Detection limit", formatLength],
  single_target_share: ["Single targets seen", percent],
  depth: ["Depth", (depth) => `${formatValue(Number(depth.toPrecision(2)))}x`],
  noise_ratio: ["Noise ratio", (ratio) => ratio.toFixed(1)],
  target_noise: ["Noise of a target", (noise) => noise.toFixed(2)],
  callable_share: ["Callable", percent],
  call_rate: ["Call rate", percent],
  lrr_sd: ["LRR noise", (noise) => noise.toFixed(2)],
  contamination: ["Contamination", (share) => `${(100 * share).toFixed(1)}%`],
};
const MAX_TILES = 5;
const VERDICTS = { ok: "Passed QC", warning: "See the warnings", failed: "Failed" };

function statusOf(summary) {
  if (summary.calls == null) return "failed";
  return summary.warnings.length ? "warning" : "ok";
}

const usualOf = (summary, name) => report.usual[summary.kind]?.[name] ?? "";

function tile(label, value, { title = "", usual = "", className = "" }) {
  const remark = usual && element("dd", { className: "usual" }, usual);
  return element("div", { title, className }, element("dt", {}, label), element("dd", {}, value), remark);
}

function regionsTile({ count, bases, first }) {
  const names = first.map(([chrom, start, end]) => formatRegion({ chrom, start, end }));
  const usual = names.join("") + (count > 1 ? ` and ${formatValue(count - 1)} more` : "");
  return tile("Called only in", formatLength(bases), { className: "warning", usual });
}

function verdict(summary) {
  const status = statusOf(summary);
  const measures = Object.entries(HEADLINE_MEASURES).filter(([name]) => summary.qc[name] != null);
  const tiles = measures.slice(0, MAX_TILES).map(([name, [label, show]]) => {
    const usual = usualOf(summary, name);
    return tile(label, show(summary.qc[name]), { title: report.meanings[name], usual: usual && `usually ${usual}` });
  });
  const own = tile("Verdict", VERDICTS[status], { className: status, usual: status === "ok" ? "no flags" : "" });
  return element(
    "div",
    { id: "verdict" },
    element("dl", { className: "facts" }, own, summary.regions && regionsTile(summary.regions), ...tiles),
    warningList(summary.warnings),
  );
}

function measureTable(summary) {
  const rows = Object.entries(summary.qc).map(([name, value]) => {
    return [name, formatValue(value), usualOf(summary, name), report.meanings[name] ?? ""];
  });
  return plainTable(["Measure", "Value", "Usual", "Meaning"], rows, "measures");
}
