// Chooses the page that the address names.

const main = document.querySelector("main");
let current = { key: undefined, page: null };

function navigation(index) {
  const { samples } = report;
  const link = (href, words, title = "") => element("a", { href, title }, words);
  const step = (summary, words) => summary && link(sampleAddress(summary), words, summary.sample);
  if (indexPage()) return [link(indexPage(), "All samples")];
  if (index < 0 || samples.length === 1) return [];
  return [link("#", "All samples"), step(samples[index - 1], "← Previous"), step(samples[index + 1], "Next →")].filter(
    Boolean,
  );
}

/** What a print or a saved picture says of its source. */
function stamp(summary) {
  const today = new Date().toLocaleDateString("sv-SE"); // which writes dates as ISO 8601 does
  const source = `seqcna ${report.version} · printed or saved on ${today}`;
  document.getElementById("stamp").textContent = summary ? `Sample ${summary.sample} · ${source}` : source;
}

/** Returns the page, or null for a sample that failed. */
function openPage(index) {
  const summary = report.samples[index];
  document.title = summary ? `${summary.sample} · seqcna report` : "seqcna report";
  document.querySelector("h1").textContent = summary ? `Sample ${summary.sample}` : "seqcna report";
  document.querySelector("nav").replaceChildren(...navigation(index));
  stamp(summary);
  main.replaceChildren();
  scrollTo(0, 0);
  if (!summary) return new CohortPage(main);
  main.append(verdict(summary));
  const page = summary.calls == null ? null : new SamplePage(main, summary, index);
  if (Object.keys(summary.qc).length) {
    main.append(element("div", { className: "screen" }, element("h2", {}, "Quality control"), measureTable(summary)));
  }
  return page;
}

function route() {
  const { samples } = report;
  const state = readAddress();
  const name = state.sample ?? (samples.length === 1 && !samples[0].page ? samples[0].sample : undefined);
  const index = samples.findIndex((summary) => summary.sample === name);
  if (samples[index]?.page) return location.replace(sampleAddress(samples[index], state));
  if (index < 0 && name && report.index) return location.replace(report.index + location.hash);
  if (name !== current.key || !main.firstChild) {
    current = { key: name, page: openPage(index) };
    if (index < 0 && name) main.prepend(warningList([`This report has no sample ${name}.`]));
  }
  current.page?.show(state);
}

document
  .querySelector("footer")
  .append(`Made by seqcna ${report.command ?? ""} (version ${report.version}). Parameters and inputs are in run.json.`);
onAddressChange(route);
addEventListener("resize", () => current.page?.resize());
addEventListener("beforeprint", () => stamp(report.samples.find((summary) => summary.sample === current.key)));
route();
