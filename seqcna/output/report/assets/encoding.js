// The reverse of encoding.py.

const MISSING = 255;

function decodeBytes(text) {
  const letters = atob(text);
  const codes = new Uint8Array(letters.length);
  for (let index = 0; index < codes.length; index++) codes[index] = letters.charCodeAt(index);
  return codes;
}

function decode([low, high, text], transform = (value) => value) {
  const byCode = Float32Array.from({ length: MISSING + 1 }, (_, code) =>
    code === MISSING ? Number.NaN : transform(low + (code * (high - low)) / (MISSING - 1)),
  );
  return new Float32Array(decodeBytes(text)).map((code) => byCode[code]);
}

const decodeLog2 = (series) => decode(series, (value) => Math.sinh(value) / 2);
const decodeRatios = (series) => decode(series, (value) => 2 ** (Math.sinh(value) / 2));

function decodeWholes([width, text, listedValues]) {
  const codes = decodeBytes(text);
  let next = 0;
  return new Float64Array(codes.length / width).map((_, index) => {
    const value = width === 1 ? codes[index] : codes[2 * index] + 256 * codes[2 * index + 1];
    return value === 256 ** width - 1 ? listedValues[next++] : value;
  });
}

const decodeRounded = ([unit, wholes]) => Array.from(decodeWholes(wholes), (code) => (code ? (code - 1) * unit : null));
const decodeChoices = ([texts, wholes]) => Array.from(decodeWholes(wholes), (index) => texts[index]);

function runningSums(steps, start = 0) {
  let sum = start;
  return steps.map((step) => {
    sum += step;
    return sum;
  });
}

const decodePositions = (wholes) => runningSums(decodeWholes(wholes));

/** The starts and the ends of intervals whose ends are stored in turn. */
function decodeSpans(wholes) {
  const ends = decodePositions(wholes);
  return [0, 1].map((side) => ends.filter((_, index) => index % 2 === side));
}

/** Rows from columns, of which an empty one is null. */
function decodeRows(columns) {
  const filled = Object.entries(columns).filter(([, cells]) => cells);
  return sequence(columns.start?.length ?? 0, (row) =>
    Object.fromEntries(filled.map(([name, cells]) => [name, cells[row]])),
  );
}
