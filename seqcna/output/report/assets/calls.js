// The calls of calls.py, and their columns in the table.

// Words that are understood even where no call has them.
const COMMON_WORDS = new Set([
  ...Object.keys(TYPE_COLOURS),
  ...["de", "novo", "de_novo", "inherited", "from", "father", "mother", "somatic", "germline", "mosaic"],
]);

const WORDY_COLUMNS = ["type", "inheritance", "parent", "origin", "genes", "exons", "targets", "detector", "note"];
const SYNONYMS = new Map([
  ["deletion", "loss"],
  ["del", "loss"],
  ["duplication", "gain"],
  ["dup", "gain"],
  ["paternal", "father"],
  ["maternal", "mother"],
]);

/** A call has the cells of calls.tsv. `commonness` is its highest frequency, here or in a file of known variants. */
function decodeCalls(columns, frequencies, purity) {
  return decodeRows(columns).map((row, index) => {
    const known = row["@known"].map(([source, names, frequency, score]) => ({ source, names, frequency, score }));
    const [frequency, people] = frequencies[index];
    const isSomatic = row.tumour_copies != null && row.origin !== "germline" && row.cell_fraction != null;
    const shares = [frequency, ...known.map((each) => each.frequency)].filter((share) => share != null);
    return Object.assign(row, {
      frequency,
      "@people": people,
      "@tumour_share": isSomatic && purity ? Math.min(row.cell_fraction / purity, 1) : null,
      "@known": known,
      "@commonness": shares.length ? Math.max(...shares) : null,
      "@key": `${plainRegion(row)}:${row.type}`,
    });
  });
}

const callWords = new WeakMap();

function wordsOf(call) {
  if (!callWords.has(call)) {
    const texts = [
      ...WORDY_COLUMNS.map((name) => call[name]),
      ...call["@known"].flatMap(({ source, names, score }) => [source, names, score && `score_${score}`]),
      inheritanceOf(call),
      call["@is_mosaic"] && "mosaic",
    ];
    const words = texts.filter(Boolean).join(" ").toLowerCase();
    callWords.set(call, new Set(words.split(/[\s,;:()]+/)));
  }
  return callWords.get(call);
}

function knownColumns(calls) {
  const sources = new Set(calls.flatMap((call) => call["@known"].map((known) => known.source)));
  return [...sources].map((source) => {
    const own = (call) => call["@known"].find((known) => known.source === source);
    const isDosage = calls.every((call) => DOSAGE_ORDER.includes(own(call)?.score ?? ""));
    const weight = ({ frequency, score }) =>
      frequency ?? (isDosage && score ? DOSAGE_ORDER.indexOf(score) : (score ?? -1));
    return {
      label: source,
      help: "The known variants that match, with their frequency or score",
      left: true,
      value: (call) => own(call) && weight(own(call)),
      show: (call) => (own(call) ? knownValue(own(call)) || own(call).names : ""),
    };
  });
}

/** Those that a reviewer needs first are first, so that they fit a small window. */
function callColumns(calls, genome) {
  const columns = [
    {
      label: "Region",
      left: true,
      value: (call) => genome.contigs.get(call.chrom).rank * 2 ** 32 + call.start,
      show: formatRegion,
    },
    { ...field("Type", "type"), show: (call) => swatch(TYPE_COLOURS[call.type], call.type) },
    { ...field("Copies", "copy_number", "In the cells that have the event"), left: true, show: shortCopies },
    { label: "Inheritance", value: inheritanceOf },
    field("Origin", "origin", "Germline if the matched normal has it too"),
    {
      ...field("In tumour", "tumour_copies", "Major+minor copies in a tumour cell with the event"),
      show: shortTumourCopies,
    },
    { label: "Length", value: lengthOf, show: (call) => formatLength(lengthOf(call)) },
    {
      ...field(
        "Frequency",
        "@commonness",
        "The highest among the unrelated people of the run or its pool, and any known variants",
      ),
      show: shortFrequency,
    },
    field("Quality", "quality", "Phred-scaled; comparable between calls of one detector"),
    field("Genes", "genes"),
    field("Exons", "exons"),
    field("Targets", "targets", "The targets that the call covers"),
    ...knownColumns(calls),
    field("ISCN", "iscn"),
    field("Parent", "parent", "Whose copy was lost, gained or doubled"),
    field("log2", "log2", "Log2 ratio of the total-copy signal"),
    field("BAF shift", "baf_shift", "Shift of the B-allele frequency at heterozygous markers"),
    field("Markers", "n_markers", "Bins, targets or SNPs in the event"),
    field("Junction reads", "junction_reads", "Fragments that span the event's junction"),
    field("Detector", "detector"),
    field("Note", "note"),
  ];
  return columns.filter((column, index) => !index || calls.some((call) => column.value(call) != null));
}

/** Rare ones first, and then along the genome. A call of unknown frequency counts as rare. */
function rareFirst(calls, genome) {
  const rank = (call) => genome.contigs.get(call.chrom).rank;
  return calls.toSorted(
    (one, other) =>
      (one["@commonness"] ?? 0) - (other["@commonness"] ?? 0) ||
      rank(one) - rank(other) ||
      one.start - other.start ||
      other.end - one.end,
  );
}
