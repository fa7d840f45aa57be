"use strict";

// Okabe and Ito's palette, which stays distinct in the common kinds of colour blindness.
const BLUE = "#0072b2", RED = "#d55e00", GREEN = "#009e73", PINK = "#cc79a7", ORANGE = "#e69f00";
const INK = "#1b2026", GREY = "#9aa3ad";
const TYPE_COLOURS = { loss: BLUE, gain: RED, cnloh: GREEN, heterodisomy: PINK, roh: ORANGE, imbalance: INK };

/** Strings among the children become text nodes, so nothing from the data is ever parsed as markup. */
function element(tag, properties = {}, ...children) {
  const node = Object.assign(document.createElement(tag), properties);
  node.append(...children.filter((child) => child != null));
  return node;
}

const note = (text) => element("p", { className: "note" }, text);
const bytes = (text) => Uint8Array.from(atob(text), (letter) => letter.charCodeAt(0));

/** The reverse of `series` in encoding.py. */
function decode([low, high, text]) {
  return Float32Array.from(bytes(text), (code) => (code === 255 ? NaN : low + (code * (high - low)) / 254));
}

/** The reverse of `places` in encoding.py. */
function decodePlaces(text) {
  const raw = new DataView(bytes(text).buffer);
  return Array.from({ length: raw.byteLength / 2 }, (_, index) => raw.getUint16(2 * index, true));
}

function formatValue(value) {
  if (typeof value !== "number") return value ?? "";
  const whole = Number.isInteger(value) || Math.abs(value) >= 100;
  return whole ? Math.round(value).toLocaleString("en-US") : String(Number(value.toPrecision(3)));
}

function formatLength(bases) {
  const [size, unit] = bases >= 1e6 ? [1e6, "Mb"] : bases >= 1e3 ? [1e3, "kb"] : [1, "bp"];
  return `${formatValue(bases / size)} ${unit}`;
}

const counted = (count, noun) => `${formatValue(count)} ${noun}${count === 1 ? "" : "s"}`;
const formatRegion = (call) => `${call.chrom}:${formatValue(call.start + 1)}-${formatValue(call.end)}`;

function swatch(colour, label) {
  const box = element("span", { className: "swatch" });
  box.style.background = colour;
  return element("span", {}, box, label);
}

function legend(entries) {
  return element("div", { className: "legend" }, ...entries.map(([label, colour]) => swatch(colour, label)));
}

function warningList(items) {
  if (!items.length) return null;
  return element("ul", { className: "warnings", role: "alert" }, ...items.map((item) => element("li", {}, item)));
}
