// The lanes above and below a picture's signal: calls, rejected candidates, genes and bands.

const LANE = 13; // pixels
const MAX_GENE_LANES = 3;
const MAX_GENES = 150; // in view; more could not be told apart

function drawCallLane(frame, calls, rejected) {
  const plot = frame.panel({ label: "", top: 2, height: LANE * (rejected.length ? 2 : 1), bottom: 0 });
  plot.canvas.ariaLabel = `${counted(calls.length, "call")} and ${counted(rejected.length, "rejected candidate")} in view`;
  const lanes = { calls, rejected };
  Object.entries(lanes).forEach(([name, rows], lane) => {
    const top = plot.top + lane * LANE;
    if (rows.length || !lane) plot.text(name, plot.left - 5, top + LANE / 2, "right");
    const longFirst = rows.toSorted((one, other) => lengthOf(other) - lengthOf(one));
    for (const row of longFirst)
      plot.band(...frame.span(row), TYPE_COLOURS[row.type] + (lane ? "55" : ""), top + 3, LANE - 5);
  });
  return calls.map(({ type }) => [`${type} call`, TYPE_COLOURS[type]]);
}

/** Gives each gene the first lane with room for it and its name. The subject's genes choose first. */
function packedGenes(frame, genes, plot) {
  const lanes = sequence(MAX_GENE_LANES, () => []);
  const rank = (gene) => (gene === frame.subject ? 0 : overlaps(gene, frame.subject) ? 1 : 2);
  const ordered = genes.toSorted((one, other) => rank(one) - rank(other) || lengthOf(other) - lengthOf(one));
  for (const gene of ordered) {
    const [left, right] = frame.span(gene).map((place) => plot.x(place));
    const half = plot.width(gene.label) / 2 + 3;
    const middle = clamp((left + right) / 2, plot.left + half, plot.right - half);
    const box = { gene, middle, left: Math.min(left, middle - half), right: Math.max(right, middle + half) };
    lanes.find((lane) => lane.every((other) => other.right < box.left || box.right < other.left))?.push(box);
  }
  return lanes.filter((lane) => lane.length);
}

function drawGenes(frame, genes) {
  if (!genes.length || genes.length > MAX_GENES) return;
  const lanes = packedGenes(frame, genes, frame.ruler());
  const drawn = lanes.flat().length;
  const title = drawn < genes.length ? `${drawn} of the ${genes.length} genes in view` : "";
  const plot = frame.panel({ title, label: "", height: 22 * lanes.length, bottom: 0 });
  plot.canvas.ariaLabel = `Genes: ${genes.map((gene) => gene.label).join(", ")}`;
  lanes.forEach((lane, index) => {
    const top = plot.top + 22 * index;
    for (const { gene, middle } of lane) {
      plot.band(...frame.span(gene), GREEN, top + 3, 2);
      const ends = gene.exonEnds ?? [];
      for (let end = 0; end < ends.length; end += 2) {
        const exon = { chrom: gene.chrom, start: ends[end], end: ends[end + 1] };
        if (overlaps(exon, frame.view)) plot.band(...frame.span(exon), GREEN, top, 8);
      }
      plot.text(gene.label, middle, top + 15, "center");
    }
  });
}

function drawBands(frame, bands) {
  if (!bands.length) return;
  const plot = new Plot(frame.parent, { label: "", x: frame.range, top: 2, height: LANE, bottom: 0 });
  plot.canvas.ariaLabel = `Bands: ${bands.map((band) => band.name).join(", ")}`;
  bands.forEach((band, index) => {
    plot.band(...frame.span(band), index % 2 ? "#d9dde2" : "#eef1f4");
    const [left, right] = frame.span(band).map((place) => plot.x(place));
    if (plot.width(band.name) + 4 < right - left) plot.text(band.name, (left + right) / 2, plot.top + 7, "center");
  });
}
