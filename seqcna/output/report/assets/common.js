// What all scripts use. page.py puts the constants that Python owns, such as TYPE_COLOURS, before them.

// Okabe and Ito's palette, which stays distinct in the common kinds of colour blindness.
const BLUE = "#0072b2";
const RED = "#d55e00";
const GREEN = "#009e73";
const PINK = "#cc79a7";
const ORANGE = "#e69f00";
const INK = "#1b2026";
const GREY = "#9aa3ad";

const readJson = (id) => JSON.parse(document.getElementById(id).textContent);
const report = readJson("report");

/** Strings among the children become text nodes, so nothing from the data is ever parsed as markup. */
function element(tag, properties = {}, ...children) {
  const node = Object.assign(document.createElement(tag), properties);
  node.append(...children.filter(Boolean));
  return node;
}

const note = (text) => element("p", { className: "note" }, text);
const button = (label, onclick, properties = {}) => element("button", { onclick, ...properties }, label);

const grouped = new Intl.NumberFormat("en-US");

function formatValue(value) {
  if (typeof value !== "number") return value ?? "";
  const whole = Number.isInteger(value) || Math.abs(value) >= 100;
  return whole ? grouped.format(Math.round(value)) : String(Number(value.toPrecision(3)));
}

function formatLength(bases) {
  if (bases >= 1e6) return `${formatValue(bases / 1e6)} Mb`;
  return bases >= 1e3 ? `${formatValue(bases / 1e3)} kb` : `${formatValue(bases)} bp`;
}

/** Only all is 100%. */
function percent(share) {
  const rounded = Number((100 * share).toPrecision(2));
  return `${share < 1 && rounded === 100 ? Math.floor(1000 * share) / 10 : rounded}%`;
}

const counted = (count, noun, plural = `${noun}s`) => `${formatValue(count)} ${count === 1 ? noun : plural}`;

/** A region has `chrom`, `start` and `end`, 0-based and half-open. People read it 1-based and inclusive. */
const formatRegion = ({ chrom, start, end }) => `${chrom}:${formatValue(start + 1)}-${formatValue(end)}`;
const plainRegion = ({ chrom, start, end }) => `${chrom}:${start + 1}-${end}`;
const overlaps = (one, other) => one.chrom === other.chrom && one.start < other.end && other.start < one.end;
const holds = (outer, inner) => outer.chrom === inner.chrom && outer.start <= inner.start && inner.end <= outer.end;
const lengthOf = (region) => region.end - region.start;
const clamp = (value, low, high) => Math.min(Math.max(value, low), high);
const sequence = (length, valueAt) => Array.from({ length }, (_, index) => valueAt(index));

function addTo(map, key, value) {
  if (map.has(key)) map.get(key).push(value);
  else map.set(key, [value]);
}

/** How many of the ascending values are below a bound. */
function countBelow(values, bound) {
  let low = 0;
  let high = values.length;
  while (low < high) {
    const middle = (low + high) >> 1;
    if (values[middle] < bound) low = middle + 1;
    else high = middle;
  }
  return low;
}

/** Of the values that are present; NaN if none is. */
function mean(values, weightAt = () => 1) {
  let sum = 0;
  let total = 0;
  values.forEach((value, index) => {
    if (Number.isNaN(value)) return;
    sum += value * weightAt(index);
    total += weightAt(index);
  });
  return sum / total;
}

function median(values) {
  const sorted = Float32Array.from(values).filter(Number.isFinite).sort();
  return (sorted[(sorted.length - 1) >> 1] + sorted[sorted.length >> 1]) / 2;
}

/** The mean of the middle fifth: a median that lies between the steps in which values are stored. */
function smoothMedian(values) {
  const sorted = values.filter(Number.isFinite).sort();
  const tail = Math.floor(0.4 * sorted.length);
  return mean(sorted.subarray(tail, sorted.length - tail));
}

/** The first few, and how many more there are. */
function listed(names, limit) {
  const rest = names.length > limit ? ` and ${formatValue(names.length - limit)} more` : "";
  return names.slice(0, limit).join(", ") + rest;
}

function swatch(colour, label) {
  const box = element("span", { className: "swatch" });
  box.style.background = colour;
  return element("span", {}, box, label);
}

function legend(entries) {
  const keys = [...new Map(entries)].map(([label, colour]) => swatch(colour, label));
  return element("div", { className: "legend" }, ...keys);
}

function warningList(items) {
  if (!items.length) return "";
  return element("ul", { className: "warnings", role: "alert" }, ...items.map((item) => element("li", {}, item)));
}
