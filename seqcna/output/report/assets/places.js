// Contigs, bands and genes, from landmarks.py. A place is a region, with a `label` if it has a name.

const bareName = (name) => name.toLowerCase().replace(/^chr(?=.)/, "");

class Genome {
  constructor(contigs) {
    this.contigs = new Map(contigs.map((contig, rank) => [contig.name, { ...contig, rank }]));
    this.spellings = new Map();
    for (const { name, aliases = [] } of contigs) {
      for (const alias of [...aliases, name]) this.spellings.set(bareName(alias), name);
    }
    this.hasBands = contigs.some(({ bands = [] }) => bands.some(([, , name]) => name.length > 1));
  }

  find(name) {
    return this.contigs.get(name) ?? this.contigs.get(this.spellings.get(bareName(name)));
  }

  /** The part of a region that is on a contig of the sample, or null. A gene may lie past the last marker. */
  within({ chrom, start, end }) {
    const length = this.contigs.get(chrom)?.length ?? 0;
    return start < length ? { chrom, start, end: Math.min(end, length) } : null;
  }

  /** A region with `flank` more bases on each side, within its contig. */
  widened({ chrom, start, end }, flank) {
    const { length } = this.contigs.get(chrom);
    return { chrom, start: Math.max(Math.floor(start - flank), 0), end: Math.min(Math.ceil(end + flank), length) };
  }

  bands(chrom) {
    return (this.contigs.get(chrom).bands ?? []).map(([start, end, name]) => ({ chrom, start, end, name }));
  }

  /** Whether an interval lies wholly where no call was possible. */
  isInGap(chrom, start, end) {
    const contig = this.contigs.get(chrom);
    if (!contig.gaps) return false;
    contig.gapSpans ??= decodeSpans(contig.gaps);
    const [starts, ends] = contig.gapSpans;
    return end <= ends[countBelow(starts, start + 1) - 1];
  }
}

/** Each gene is a place with the cells of its row in genes.tsv, and perhaps its exons. */
function decodeGenes(data) {
  const names = data.names.split(",");
  const chroms = data.contigs.flatMap(([chrom, count]) => Array(count).fill(chrom));
  const starts = decodePositions(data.starts);
  const lengths = decodeWholes(data.lengths);
  const [statuses, notes] = [data.status, data.note].map(decodeChoices);
  const [copies, limits] = [data.copy_number, data.detection_limit].map(decodeRounded);
  const shares = decode(data.callable_share);
  const exons = new Map(data.exons);
  return chroms.map((chrom, index) => ({
    chrom,
    start: starts[index],
    end: starts[index] + lengths[index],
    label: names[index],
    status: statuses[index],
    note: notes[index],
    copies: copies[index],
    callableShare: shares[index],
    detectionLimit: limits[index],
    exonEnds: exons.has(index) ? runningSums(exons.get(index), starts[index]) : null,
  }));
}

/** For a query of several places, such as a panel's genes. */
function placeTable(places, select) {
  const shown = (key, format) => (place) => (place[key] == null ? "" : format(place[key]));
  const columns = [
    { label: "Place", value: (place) => place.label ?? formatRegion(place) },
    field("Status", "status"),
    field("Copies", "copies"),
    {
      ...field("Signal", "callableShare", "The share of it that has usable signal"),
      show: shown("callableShare", percent),
    },
    { ...field("Detection limit", "detectionLimit"), show: shown("detectionLimit", formatLength) },
    field("Note", "note"),
  ];
  const filled = columns.filter((column) => places.some((place) => column.value(place)));
  const normalLast = places.toSorted((one, other) => (one.status === "normal") - (other.status === "normal"));
  return new Table(filled, normalLast, { select });
}

/** The places that have names: genes, and else targets, which `namedTargets()` gives. */
class Names {
  constructor(genes, namedTargets) {
    this.genes = genes ? decodeGenes(genes) : [];
    this.namedTargets = namedTargets;
  }

  /** Made at the first search. */
  get index() {
    if (this.byName) return this.byName;
    const ofGenes = new Map();
    for (const gene of this.genes) addTo(ofGenes, gene.label.toLowerCase(), gene);
    this.byName = new Map([...targetIndex(this.namedTargets()), ...ofGenes]);
    return this.byName;
  }

  find(name) {
    return this.index.get(name.toLowerCase());
  }

  startingWith(text) {
    const lower = text.toLowerCase();
    const keys = [...this.index.keys()].filter((key) => key.startsWith(lower));
    return keys.sort(collator.compare).map((key) => this.index.get(key)[0].label);
  }

  genesIn(region) {
    return this.genes.filter((gene) => overlaps(gene, region));
  }
}

/** A name, and each start of it that ends before a separator. */
const stemsOf = (name) => [...name.matchAll(/[_.:|\s-]|$/g)].map(({ index }) => name.slice(0, index)).filter(Boolean);

/** A target such as `BRCA1_exon2` or `ATM.E62` is found by that name, and with its neighbours as its gene. */
function targetIndex(targets) {
  const index = new Map();
  for (const { label, ...region } of targets) {
    for (const name of new Set(label.split(",").flatMap(stemsOf))) {
      const last = index.get(name.toLowerCase())?.at(-1);
      if (last?.chrom === region.chrom) last.end = region.end;
      else addTo(index, name.toLowerCase(), { ...region, label: name });
    }
  }
  return index;
}
