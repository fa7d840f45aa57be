// Calls, candidates and genes in words.

const MAX_LISTED = 30; // names in a sentence; the table and calls.tsv have all
const PARENT_VERBS = { loss: "lost", gain: "gained", cnloh: "doubled" };

const copiesOf = (text) => `${text} ${text === "1" ? "copy" : "copies"}`;

/** Major+minor, or the total where a call's alleles are not known. */
const tumourCopies = (call) => (call.major == null ? formatValue(call.tumour_copies) : `${call.major}+${call.minor}`);

const CLONAL_SHARE = 0.9; // of the tumour's cells; the table gives a share only below it

function shortTumourCopies(call) {
  const share = call["@tumour_share"];
  return tumourCopies(call) + (share != null && share < CLONAL_SHARE ? ` in ${percent(share)}` : "");
}

function shortCopies(call) {
  const inTumour = call.tumour_copies != null;
  const copies = inTumour ? formatValue(call.tumour_copies) : call["@carrier_copies"].join("–");
  if (!copies) return formatValue(call.copy_number);
  return call["@is_mosaic"] || (inTumour && call.cell_fraction < 1)
    ? `${copies} in ${percent(call.cell_fraction)}`
    : copies;
}

/** With their number, since none of two people says little. */
const carriersOf = (call) =>
  `${formatValue(Math.round(call.frequency * call["@people"]))} of ${formatValue(call["@people"])}`;

function shortFrequency(call) {
  const share = call["@commonness"];
  if (share == null) return "";
  return share === call.frequency && call["@people"] ? carriersOf(call) : percent(share);
}

function inheritanceOf(call) {
  if (call.inheritance === "inherited" && call.parent) return `from ${call.parent}`;
  return call.inheritance?.replace("_", " ");
}

function cellsSentence(call) {
  if (call.cell_fraction == null) return "";
  const { cell_fraction_low: low, cell_fraction_high: high } = call;
  const interval = low == null || low === high ? "" : ` (95% interval ${percent(low)} to ${percent(high)})`;
  if (call.cell_fraction >= 1) return `in all cells${interval}`;
  return `in ${percent(call.cell_fraction)} of cells${interval}`;
}

/** Such as "3 copies in 40% of cells (95% interval 36% to 44%), a mean of 2.4 per cell". */
function copiesSentence(call) {
  const inCarriers = call.tumour_copies == null ? call["@carrier_copies"].join(" to ") : tumourCopies(call);
  if (!inCarriers) return `imbalance ${cellsSentence(call)}`.trim();
  const mean = formatValue(call.copy_number);
  const share = call["@tumour_share"];
  const parts = [
    [copiesOf(inCarriers), call.type === "cnloh" && "of one haplotype", cellsSentence(call)].filter(Boolean).join(" "),
    share != null && `which is ${share < 1 ? percent(share) : "all"} of the tumour's cells`,
    mean && mean !== inCarriers && `a mean of ${mean} per cell`,
    call.normal_copies !== 2 && `where the normal number is ${call.normal_copies}`,
  ];
  return parts.filter(Boolean).join(", ");
}

function parentSentence({ type, parent, excess_parent: excess, inheritance }) {
  if (type === "heterodisomy" && parent) return `both copies are the ${parent}'s`;
  if (inheritance === "inherited" && type !== "cnloh") return parent ? `inherited from the ${parent}` : "inherited";
  const whose = parent
    ? `the ${parent}'s copy was ${PARENT_VERBS[type] ?? "changed"}`
    : excess && `the ${excess}'s alleles are in excess`;
  return [inheritance?.replace("_", " "), whose].filter(Boolean).join(": ");
}

/** The 1-based bases that each end may be. */
function endsSentence(call) {
  if (call.start_low == null) return "";
  if (call.start_low === call.start_high && call.end_low === call.end_high) return "Both ends are exact.";
  const between = (low, high) => (low === high ? formatValue(low) : `${formatValue(low)} to ${formatValue(high)}`);
  const start = between(call.start_low + 1, call.start_high + 1);
  return `95% intervals: start ${start}; end ${between(call.end_low, call.end_high)}`;
}

function knownValue({ frequency, score }) {
  return [frequency != null && percent(frequency), score && `score ${score}`].filter(Boolean).join(", ");
}

function callHeadline(call) {
  const frequency =
    call["@people"] && `in ${carriersOf(call)} unrelated ${call["@people"] === 1 ? "person" : "people"}`;
  return [call.origin, copiesSentence(call), parentSentence(call), frequency].filter(Boolean).join(" · ");
}

/** The paragraphs under a call's picture. */
function callDetails(call) {
  const support = [
    call.quality != null && `quality ${formatValue(call.quality)}`,
    call.targets && counted(call.n_markers, "target"),
    call.junction_reads && counted(call.junction_reads, "junction read"),
    call.detector && `found by ${call.detector.replaceAll(",", ", ")}`,
    call.note,
  ];
  const list = (label, text) => text && `${label}: ${listed(text.split(","), MAX_LISTED)}`;
  const known = call["@known"].map((each) =>
    [list(each.source, each.names), knownValue(each)].filter(Boolean).join(" · "),
  );
  return [
    endsSentence(call),
    call.iscn,
    support.filter(Boolean).join(" · "),
    list("Genes", call.genes),
    list("Exons", call.exons),
    list("Targets", call.targets),
    ...known,
  ].filter(Boolean);
}

function geneSentence({ label, status, note, copies, callableShare, detectionLimit }) {
  const parts = [
    `${label}: ${status}`,
    note,
    copies != null && copiesOf(formatValue(copies)),
    `signal in ${percent(callableShare)} of it`,
    detectionLimit != null && `detection limit ${formatLength(detectionLimit)}`,
  ];
  return parts.filter(Boolean).join(" · ");
}

function findingsSentence(calls, shown, rejected) {
  const candidates = counted(rejected, "rejected candidate");
  if (!calls.length) return rejected ? `No call here, but ${candidates}.` : "No call here.";
  const types = [...new Set(calls.map((call) => call.type))].join(", ");
  const hidden = shown < calls.length ? `, of which the filters hide ${formatValue(calls.length - shown)}` : "";
  return `${counted(calls.length, "call")} here (${types})${hidden}${rejected ? `, and ${candidates}` : ""}.`;
}

function coverageSentence({ noun, count, callable, thinning }) {
  if (thinning > 1) {
    const held = count ? `${formatValue(callable)} of the ${formatValue(count)} here could be called` : "none is here";
    return `This page holds one ${noun} in ${thinning}, and ${held}; seqcna plot has all.`;
  }
  if (!count) return `It has no ${noun}, so nothing can be said of it.`;
  if (!callable) return "No call was possible here, so it is not shown to be normal.";
  if (noun === "bin") return `${percent(callable / count)} of its bins could be called.`;
  return `${formatValue(callable)} of its ${counted(count, noun)} could be called.`;
}

/** For a place that could be called, but is too small for the lack of a call to say much. */
function limitSentence(place, { noun, callable }, { detection_limit: limit, single_target_share: share }) {
  if (noun === "target" && callable === 1 && share < 1) {
    return `A change of one target alone is seen at ${percent(share)} of this sample's targets.`;
  }
  if (!callable || !(lengthOf(place) < limit)) return "";
  return `It is shorter than the detection limit of ${formatLength(limit)}, so a change of it alone may be missed.`;
}

function rejectedSentence(row) {
  const quality = row.quality == null ? "" : `, quality ${formatValue(row.quality)}`;
  return `${row.type} at ${formatRegion(row)}${quality}: ${report.filters[row.filter] ?? row.filter}`;
}

const formatLog2 = (value) => (value >= 0.005 ? "+" : "") + (Math.abs(value) < 0.005 ? 0 : value).toFixed(2);
