// One sample's page.

/** All that the page knows of a sample. */
class Sample {
  constructor(summary, index) {
    this.summary = summary;
    this.name = summary.sample;
    this.data = readJson(`sample-${index}`);
    this.genome = new Genome(this.data.contigs);
    this.signal = new Signal(this.data, this.genome);
    this.names = new Names(this.data.genes, () => this.signal.namedTargets());
    this.calls = rareFirst(
      decodeCalls(this.data.calls, readJson(`frequencies-${index}`), summary.qc.purity),
      this.genome,
    );
    this.rejected = decodeRows(this.data.rejected);
    this.unlisted = summary.calls - this.calls.length;
  }

  nameOf(role) {
    return role ? `${role}: ${this.data.parents[role]}` : this.name;
  }

  /** The region that a text of the address names, or null. */
  regionOf(text = "") {
    try {
      return rangeOf(text, this.genome);
    } catch (error) {
      if (error instanceof NotUnderstood) return null;
      throw error;
    }
  }
}

class SamplePage {
  constructor(main, summary, index) {
    this.sample = new Sample(summary, index);
    const { calls, genome, data } = this.sample;
    const change = (changes, typed) => this.change(changes, typed);
    const select = (call) => change({ call: call["@key"], view: "" });
    this.table = new Table(callColumns(calls, genome), calls, { select, sort: (sort) => change({ sort }) });
    this.filters = new Filters(change, () => saveTable(this.sample, this.table.shown));
    this.filters.inputs.find.onkeydown = (event) => {
      if (event.key !== "ArrowDown" || !this.table.shown.length) return;
      event.preventDefault();
      this.table.choose(this.table.shown[0]);
    };
    this.pane = new EvidencePane(this.sample, change);
    this.overview = data.overview && new Overview(data.overview, (subject) => this.goTo(subject));
    this.tumour = data.tumour && new TumourSections(data, summary.qc);
    this.places = element("div", { id: "places" });
    const listOfCalls = element("div", { id: "calls" }, this.table.node, ...this.notes().map(note));
    const list = element("div", { className: "lists screen" }, listOfCalls, this.places);
    const rest = element(
      "div",
      { className: "screen" },
      data.overview && element("h2", {}, "Genome"),
      this.overview?.node,
      this.tumour?.fits,
      data.skipped && skippedSection(data.skipped, (target) => this.goTo(target)),
    );
    main.append(
      this.tumour?.summary ?? noTumour(summary.qc.purity_limit),
      this.filters.node,
      element("div", { className: "review" }, list, this.pane.node),
      rest,
    );
    this.tumour?.draw();
  }

  notes() {
    const { calls, unlisted, data } = this.sample;
    const help =
      "Rare calls come first. Click a row, or use the arrow keys from Find. Positions are 1-based and inclusive.";
    return [
      calls.length ? help : "No calls.",
      unlisted && `To keep this page small, ${counted(unlisted, "call")} of low quality are only in calls.tsv.`,
      data.genes === null && "The genes are too many for this page; they are in genes.tsv.",
    ].filter(Boolean);
  }

  change(changes, typed) {
    const state = { ...this.state, sample: this.sample.name, ...changes };
    this.show(state);
    writeAddress(state, typed);
  }

  /** From further down the page. */
  goTo(subject) {
    this.change(
      subject.type
        ? { call: subject["@key"], view: "" }
        : { find: formatRegion(subject), call: "", place: "", view: "" },
    );
    this.filters.node.scrollIntoView();
  }

  show(state) {
    const { sample, table } = this;
    const listing = JSON.stringify([...FILTER_NAMES, "sort"].map((name) => state[name] || ""));
    if (listing !== this.listing) {
      this.query = parseQuery(state.find ?? "", sample);
      table.list((call) => passes(call, state) && matches(this.query, call), state.sort);
      this.overview?.draw(table.shown);
      this.listPlaces(this.query.places);
    }
    Object.assign(this, { state, listing });
    const { subject, problem = problemOf(this.query) } = this.subjectOf(state);
    this.subject = subject;
    table.highlight(subject);
    this.placeTable?.highlight(subject);
    this.filters.show(state, problem, table.shown.length, sample.calls.length);
    this.draw();
  }

  listPlaces(places) {
    const select = (place) => this.change({ place: String(places.indexOf(place)), call: "", view: "" });
    this.placeTable = places.length > 1 ? placeTable(places, select) : null;
    this.places.replaceChildren(this.placeTable?.node ?? "");
  }

  /** The chosen call if the filters keep it; else the place that was asked for; else the first call. */
  subjectOf(state) {
    const { places } = this.query;
    const isChosen = (call) => call["@key"] === state.call;
    const chosen = this.table.shown.find(isChosen);
    if (chosen) return { subject: chosen };
    if (state.call && !this.sample.calls.some(isChosen)) {
      const subject = this.sample.regionOf(state.call.replace(/:[a-z]+$/, ""));
      return { subject, problem: `This run has no call ${state.call}.` };
    }
    return { subject: places[Number(state.place || 0)] ?? places[0] ?? this.table.shown[0] };
  }

  draw() {
    const { sample, subject, table, query } = this;
    const isMoved = (subject?.["@key"] ?? "") === (this.state.call ?? ""); // a view is of the call that it was made for
    const view = isMoved ? sample.regionOf(this.state.view) : null;
    if (subject && !sample.genome.within(subject)) {
      this.pane.showMessage(`${geneSentence(subject)}. The sample has no data at ${formatRegion(subject)}.`);
    } else if (subject) {
      this.pane.show(subject, view?.chrom === subject.chrom ? view : null, table.shown);
    } else {
      const hint = "Type a gene, a position or a band above, or click the genome below, to see any place.";
      this.pane.showMessage(query.problems.length || sample.calls.length ? `No call matches. ${hint}` : hint);
    }
    this.overview?.mark(subject);
  }

  resize() {
    this.tumour?.draw();
    this.overview?.draw(this.table.shown);
    this.draw();
  }
}
