// The pane beside the table. Its subject is a call, or any place.

const MAX_REJECTED = 8; // listed under a picture
const LEAST_VIEW = 200; // bases

function plotCommand(sample, region) {
  const quoted = (text) => (/^[\w.:-]+$/.test(text) ? text : `'${text.replaceAll("'", "'\\''")}'`);
  return `seqcna plot . --sample ${quoted(sample)} --region ${quoted(plainRegion(region))} -o picture.png`;
}

class EvidencePane {
  /** `change(state)` asks for another state of the page. */
  constructor(sample, change) {
    Object.assign(this, { sample, change });
    this.content = element("div", { className: "content" });
    this.links = element("div", { className: "links" });
    this.footer = element("div", { className: "screen" });
    const move = (label, title, scale, shift) =>
      button(label, () => this.move(scale, shift), { title, ariaLabel: title });
    this.tools = element(
      "div",
      { className: "tools screen" },
      this.links,
      move("−", "Zoom out", 3, 0),
      move("+", "Zoom in", 1 / 3, 0),
      move("←", "Move left", 1, -0.5),
      move("→", "Move right", 1, 0.5),
      button("Save picture", () => savePicture(this.content, this.fileName), { id: "save-picture" }),
      button("Print", () => print(), { id: "print" }),
    );
    this.node = element("section", { id: "evidence", ariaLabel: "Evidence" }, this.tools, this.content, this.footer);
  }

  move(scale, shift) {
    const { chrom, start, end } = this.view;
    const { length } = this.sample.genome.contigs.get(chrom);
    const width = Math.round(Math.min(Math.max(scale * (end - start), LEAST_VIEW), length));
    const first = Math.round(clamp((start + end - width) / 2 + shift * width, 0, length - width));
    this.change({ call: this.subject["@key"], view: plainRegion({ chrom, start: first, end: first + width }) });
  }

  showMessage(text) {
    this.tools.hidden = true;
    this.content.replaceChildren(element("p", {}, text));
    this.footer.replaceChildren();
  }

  /** `view` is null unless the reader has moved it. `shown` are the calls that pass the filters. */
  show(subject, view, shown) {
    const { genome, signal, name } = this.sample;
    const found = signal.in(view ?? signal.viewAround(genome.within(subject)));
    Object.assign(this, { subject, view: found.view });
    this.fileName = `${name} ${plainRegion(subject)}`;
    this.tools.hidden = false;
    this.node.style.minHeight = `${this.node.offsetHeight}px`; // the page must not jump while it is redrawn
    const figure = element("div", { className: "figure" });
    const [above, below] = subject.type ? this.callText(subject) : this.placeText(subject, found, shown);
    this.content.replaceChildren(
      ...above,
      element("div", { className: "mount" }, figure),
      ...below.map(note),
      this.rejectedList(found.view),
    );
    this.draw(figure, subject, found);
    const onTargets = found.depth?.people[0].onTarget; // there, seqcna plot adds its own flanks
    this.links.replaceChildren(...this.relativeLinks(subject));
    this.footer.hidden = !this.sample.signal.mayHave(found);
    this.footer.replaceChildren(
      note("For a figure at full resolution, run this in the results folder:"),
      element("code", {}, plotCommand(name, onTargets && !view ? subject : found.view)),
    );
    this.node.style.minHeight = "";
  }

  callText(call) {
    const heading = element("h3", {}, `${formatLength(lengthOf(call))} ${call.type} at ${formatRegion(call)}`);
    return [[heading, element("p", { className: "headline" }, callHeadline(call))], callDetails(call)];
  }

  placeText(place, found, shown) {
    const { calls, rejected, signal, unlisted, summary } = this.sample;
    const coverage = signal.coverage(place, holds(found.view, place) ? found : signal.in(place));
    const here = (rows) => rows.filter((row) => overlaps(row, place));
    const where = `${formatRegion(place)} (${formatLength(lengthOf(place))})`;
    const sentences = [
      findingsSentence(here(calls), here(shown).length, here(rejected).length),
      unlisted && "Calls of low quality are only in calls.tsv.",
      !place.status && coverageSentence(coverage),
      !place.status && !here(calls).length && limitSentence(place, coverage, summary.qc),
    ];
    const above = [
      element("h3", {}, place.label ? `${place.label} at ${where}` : where),
      element("p", { id: "gene" }, place.status && geneSentence(place)),
      element("p", { className: "headline" }, sentences.filter(Boolean).join(" ")),
    ];
    return [above, []];
  }

  draw(figure, subject, { view, depth, alleles }) {
    const { sample } = this;
    const mount = figure.parentElement;
    const inView = (rows) => rows.filter((row) => overlaps(row, view));
    const isFilled = (bins) => Boolean(bins) && countIn(bins, view) > 0;
    const bins = isFilled(depth?.people[0]) ? depth.people[0] : null;
    const frame = bins?.onTarget ? new TargetFrame(figure, view, subject, bins) : new Frame(figure, view, subject);
    const keys = drawCallLane(frame, inView(sample.calls), inView(sample.rejected));
    if (bins) keys.push(...(bins.onTarget ? drawTargets : drawDepth)(frame, depth, sample));
    if (isFilled(alleles)) keys.push(...drawAlleles(frame, alleles, sample, !bins));
    else if (!bins) figure.append(element("p", { className: "empty" }, "This page has no bin or marker in view."));
    drawGenes(frame, sample.names.genesIn(view));
    drawBands(frame, inView(sample.genome.bands(view.chrom)));
    frame.drawAxis();
    if (subject.start_low < subject.start_high || subject.end_low < subject.end_high)
      keys.push(["95% intervals of the ends", "#e69f0060"]);
    mount.style.setProperty("--aspect", figure.clientWidth / figure.clientHeight); // for print
    const isHalved = !bins && sample.genome.contigs.get(view.chrom).is_sexual;
    mount.after(legend(keys), isHalved ? note("LRR is against two copies, so a single X or Y lies below zero.") : "");
  }

  rejectedList(view) {
    const rows = this.sample.rejected.filter((row) => overlaps(row, view));
    const sentences = rows.slice(0, MAX_REJECTED).map((row) => `Rejected: ${rejectedSentence(row)}`);
    if (rows.length > MAX_REJECTED)
      sentences.push(`${formatValue(rows.length - MAX_REJECTED)} more in view are in rejected.tsv.`);
    if (this.sample.data.rejected_count > this.sample.rejected.length) {
      sentences.push("This page has only the best of the candidates in rejected.tsv.");
    }
    return element("div", { id: "rejected" }, ...sentences.map(note));
  }

  relativeLinks(subject) {
    return Object.entries(this.sample.summary.relatives ?? {}).map(([role, name]) => {
      const href = indexPage() + addressOf({ sample: name, find: plainRegion(subject) });
      return element("a", { href }, `See in the ${role}`);
    });
  }
}
