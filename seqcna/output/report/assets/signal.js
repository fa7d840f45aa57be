// The signal of signal.py. It comes in patches: whole contigs, and finer windows around the calls.

const LEAST_UNMASKED = 0.2; // of a region's bins; the level of fewer would be that of its edges

/** The rows of consecutive intervals that overlap a region, as [first, last). */
const rowsIn = ({ starts, ends }, region) => [countBelow(ends, region.start + 1), countBelow(starts, region.end)];

function countIn(intervals, region) {
  const [first, last] = rowsIn(intervals, region);
  return last - first;
}

/** One person's bins. `ratios` are against the normals, whose depth is 1 at two copies. */
function decodeBins(person, layout) {
  const ratios = decodeRatios(person.log2);
  const edges = (shift) => new Float64Array(ratios.length).map((_, row) => person.first + (row + shift) * person.step);
  const optional = (name, decoder) => person[name] && decoder(person[name]);
  return {
    ...(layout ?? { starts: edges(0), ends: edges(1), step: person.step }),
    role: person.role,
    ratios,
    normals: optional("normals", decodeRatios),
    errors: optional("error", decodeRatios),
    mappability: optional("mappability", decode),
    junctions: person.junctions,
  };
}

function decodeTargets({ spans, on_target: onTarget, names, name_runs: runs }) {
  const [starts, ends] = decodeSpans(spans);
  const labels = names.flatMap((name, index) => Array(runs[index]).fill(name));
  return { starts, ends, onTarget: decodeBytes(onTarget), labels };
}

function decodeDepth(patch) {
  const layout = patch.people[0].spans && decodeTargets(patch.people[0]);
  return { factor: patch.factor, people: patch.people.map((person) => decodeBins(person, layout)) };
}

function decodeAlleles({ factor, positions, side, sides, people }) {
  const starts = decodePositions(positions);
  return {
    factor,
    starts,
    ends: starts.map((position) => position + 1),
    side: decodeBytes(side),
    sides,
    people: people.map(({ role, baf, log2 }) => ({ role, baf: decode(baf), log2: decodeLog2(log2) })),
  };
}

/** Patches of one kind. Each is decoded when it is first shown, and the last few are kept. */
class Patches {
  constructor(patches, decoder) {
    this.patches = (patches ?? []).toSorted((one, other) => one.factor - other.factor);
    this.decoder = decoder;
    this.recent = new Map();
  }

  decoded(patch) {
    if (!this.recent.has(patch)) this.recent.set(patch, this.decoder(patch));
    if (this.recent.size > 8) this.recent.delete(this.recent.keys().next().value);
    return this.recent.get(patch);
  }

  /** The finest patch that holds its own `viewOf(patch)` of a region, as `data`, with that `view`. */
  finest(region, viewOf) {
    for (const patch of this.patches.filter((each) => holds(each, region))) {
      const data = this.decoded(patch);
      const view = viewOf(data, patch);
      if (view && holds(patch, view)) return { data, view };
    }
    return null;
  }
}

class Signal {
  constructor(data, genome) {
    this.genome = genome;
    this.depth = new Patches(data.depth, decodeDepth);
    this.alleles = new Patches(data.alleles, decodeAlleles);
  }

  /** All that there is in exactly this view. */
  in(view) {
    const [depth, alleles] = [this.depth, this.alleles].map((patches) => patches.finest(view, () => view)?.data);
    return { view, depth, alleles };
  }

  /** False if the evidence file has nothing in the view either. A page without any patch cannot tell. */
  mayHave({ view, depth, alleles }) {
    if (!this.depth.patches.length && !this.alleles.patches.length) return true;
    return [depth?.people[0], alleles].some((own) => own && (own.factor > 1 || countIn(own, view) > 0));
  }

  /** A region with flanks that show the normal level. */
  viewAround(region) {
    const found =
      this.depth.finest(region, ({ people: [own] }, patch) =>
        own.onTarget ? this.withTargets(region, own, patch) : this.withFlank(region, FLANK_VALUES * own.step),
      ) ?? this.alleles.finest(region, (markers) => this.withMarkers(region, markers));
    return found?.view ?? this.withFlank(region, 0);
  }

  withFlank(region, flank) {
    return this.genome.widened(region, Math.max(flank, lengthOf(region) / 2));
  }

  withMarkers(region, markers) {
    const [first, last] = rowsIn(markers, region);
    const left = region.start - markers.starts[Math.max(first - FLANK_VALUES, 0)];
    const right = markers.ends[Math.min(last + FLANK_VALUES, markers.ends.length) - 1] - region.end;
    return this.withFlank(region, Math.min(Math.max(left, right), Math.max(3 * lengthOf(region), MARKER_REACH)));
  }

  /** Null if the patch is a window that lacks the targets beside the region. */
  withTargets(region, bins, patch) {
    const rows = sequence(bins.starts.length, (row) => row).filter((row) => bins.onTarget[row]);
    const [first, last] = rowsIn(bins, region).map((row) => countBelow(rows, row));
    const flank = Math.max((last - first) >> 1, FLANK_TARGETS);
    const isWindow = lengthOf(patch) < this.genome.contigs.get(patch.chrom).length;
    if (isWindow && patch.factor === 1 && (first < flank || last + flank > rows.length)) return null;
    const held = rows.slice(Math.max(first - flank, 0), last + flank);
    const start = Math.min(region.start, bins.starts[held[0]] ?? region.start);
    return { chrom: region.chrom, start, end: Math.max(region.end, bins.ends[held.at(-1)] ?? 0) };
  }

  /** Each run of targets of one name, as a place. */
  namedTargets() {
    const wholes = this.depth.patches.filter(
      (patch) => patch.people[0].spans && lengthOf(patch) === this.genome.contigs.get(patch.chrom)?.length,
    );
    return wholes.flatMap(({ chrom, people: [own] }) => {
      const [starts, ends] = decodeSpans(own.spans);
      const runs = runningSums(own.name_runs).map((last, index) => {
        return { chrom, start: starts[last - own.name_runs[index]], end: ends[last - 1], label: own.names[index] };
      });
      return runs.filter((run) => run.label);
    });
  }

  /** The bins, targets or markers in a region: their `noun`, their `count`, and how many were `callable`. */
  coverage(region, { depth, alleles }) {
    const own = depth?.people[0] ?? alleles;
    if (!own) return { noun: "signal", count: 0, callable: 0 };
    const values = depth ? own.ratios : alleles.people[0].log2;
    const [first, last] = rowsIn(own, region);
    const rows = sequence(Math.max(last - first, 0), (index) => first + index).filter(
      (row) => own.onTarget?.[row] ?? true,
    );
    const isCallable = (row) =>
      !Number.isNaN(values[row]) && !this.genome.isInGap(region.chrom, own.starts[row], own.ends[row]);
    const noun = depth ? (own.onTarget ? "target" : "bin") : "marker";
    const thinning = own.step ? 1 : (depth ?? alleles).factor;
    return { noun, count: rows.length, callable: rows.filter(isCallable).length, thinning };
  }
}

/** The median ratio of the bins whose middle is in a region, or else of those that touch it. NaN if most are masked. */
function medianRatio(bins, region) {
  let [first, last] = rowsIn(bins, region);
  const middle = (row) => (bins.starts[row] + bins.ends[row]) / 2;
  if (last - first > 1 && middle(first) < region.start) first++;
  if (last - first > 1 && middle(last - 1) >= region.end) last--;
  const ratios = bins.ratios.subarray(first, last);
  if (ratios.filter(Number.isFinite).length < LEAST_UNMASKED * ratios.length) return Number.NaN;
  return smoothMedian(ratios);
}

/** A target weighs its precision, and a bin on a grid its expected depth. */
function weightOf({ errors, normals }, row) {
  return errors ? errors[row] ** -2 : (normals?.[row] ?? 1);
}
