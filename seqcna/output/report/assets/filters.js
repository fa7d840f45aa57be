// The controls above the table. Each has the name of its value in the address.

const UNKNOWN = "unknown";

const CHOICES = {
  type: { label: "Type", values: Object.keys(TYPE_COLOURS) },
  inheritance: { label: "Inheritance", values: ["de_novo", "inherited", UNKNOWN] },
  origin: { label: "Origin", values: ["somatic", "germline", UNKNOWN] },
};

const BOUNDS = {
  frequency: { label: "Frequency ≤ %", keeps: (call, bound) => (call["@commonness"] ?? 0) <= bound / 100 + 1e-9 },
  length: { label: "Length ≥ kb", keeps: (call, bound) => lengthOf(call) >= 1000 * bound },
  quality: { label: "Quality ≥", keeps: (call, bound) => (call.quality ?? 0) >= bound },
};

const FILTER_NAMES = ["find", ...Object.keys(CHOICES), ...Object.keys(BOUNDS)];

function passes(call, state) {
  const isChosen = (name) => !state[name] || (call[name] ?? UNKNOWN) === state[name];
  const isWithin = ([name, { keeps }]) =>
    Number.isNaN(Number.parseFloat(state[name])) || keeps(call, Number(state[name]));
  return Object.keys(CHOICES).every(isChosen) && Object.entries(BOUNDS).every(isWithin);
}

class Filters {
  /** `change(state, typed)` asks for another state of the page. */
  constructor(change, save) {
    const placeholder = "TP53, 11:81M-82M, Xq28, de novo";
    this.inputs = { find: element("input", { id: "search", type: "search", placeholder }) };
    for (const [id, { values }] of Object.entries(CHOICES)) {
      const options = values.map((value) => new Option(value.replace("_", " "), value));
      this.inputs[id] = element("select", { id }, new Option("all", ""), ...options);
    }
    for (const id of Object.keys(BOUNDS))
      this.inputs[id] = element("input", { id, type: "number", min: 0, step: "any" });
    const labels = Object.entries(this.inputs).map(([name, input]) => {
      const anew = name === "find" ? { call: "", place: "", view: "" } : {};
      input.oninput = () => change({ [name]: input.value, ...anew }, input.matches("input") ? name : null);
      const words = (CHOICES[name] ?? BOUNDS[name])?.label ?? "Find a gene, position, band or word";
      return element("label", {}, words, input);
    });
    const cleared = Object.fromEntries([...FILTER_NAMES, "call", "place", "view"].map((name) => [name, ""]));
    this.count = element("span", { id: "count", role: "status" });
    this.problem = element("p", { id: "problem", role: "status" });
    const buttons = [button("Clear", () => change(cleared)), button("Save table", save, { id: "save-table" })];
    const controls = element("div", { className: "controls" }, ...labels, ...buttons, this.count);
    this.node = element("div", { className: "screen", role: "search" }, controls, this.problem);
  }

  show(state, problem, shown, total) {
    for (const [name, input] of Object.entries(this.inputs)) {
      if (input.value !== (state[name] ?? "")) input.value = state[name] ?? "";
    }
    this.count.textContent = (shown < total ? `${formatValue(shown)} of ` : "") + counted(total, "call");
    this.problem.textContent = problem;
  }
}
