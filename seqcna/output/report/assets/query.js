// What a reader types into Find.

const UNITS = { "": 1, bp: 1, k: 1e3, kb: 1e3, m: 1e6, mb: 1e6 };
const POSITION = String.raw`(\d[\d,]*(?:\.\d+)?)(bp|kb?|mb?)?`;
const RANGE = new RegExp(String.raw`^(.+):${POSITION}(?:(?:-|\.\.|_)${POSITION})?$`, "i");
const BAND = /^(.+?)([pq](?:\d+(?:\.\d+)?)?)(?:-?(?:\1)?([pq]\d+(?:\.\d+)?))?$/i;
const ISCN = /^(?:(?:arr|seq)\S*\s+)?(\w+?)[pq][\d.pq]*\(([\d,]+)[_-]([\d,]+)\).*$/i;
const EXAMPLES = "Try TP53, chr11, chr11:81,200,000, 11:81M-82M, Xq28 or a word such as loss.";

/** Spaces, semicolons and commas part terms, but not within a region. */
function termsOf(text) {
  const joined = text
    .trim()
    .replace(/\bscore\s+(?=\d)/gi, "score_")
    .replace(ISCN, "$1:$2-$3")
    .replace(/[\u2010-\u2015\u2212]/g, "-")
    .replace(/^(\S+)\s+(\d[\d,]{2,})\s+(\d[\d,]{2,})$/, "$1:$2-$3")
    .replace(/\s*([:-])\s*(?=\d)/g, "$1")
    .replace(/(\d)\s+(bp|kb|mb)\b/gi, "$1$2");
  return joined.split(/[\s;]+|,(?!\d{3}(?!\d))/).filter(Boolean);
}

/** A problem is thrown as this, and shown to the reader. */
class NotUnderstood extends Error {}

function rangeOf(term, genome) {
  const match = RANGE.exec(term);
  if (!match) return null;
  const [, name, from, fromUnit, to = from, toUnit = match[4] ? "" : fromUnit] = match;
  const contig = genome.find(name);
  if (!contig) throw new NotUnderstood(`there is no contig ${name}.`);
  const [low, high] = [from, to].map((digits) => Number(digits.replaceAll(",", "")));
  const sharesUnit = fromUnit === undefined && low !== 1 && low <= high; // as in 81-82M
  const unit = (text = "") => UNITS[text.toLowerCase()];
  const [first, last] = [Math.round(low * unit(sharesUnit ? toUnit : fromUnit)), Math.round(high * unit(toUnit))];
  if (first > last || !last) throw new NotUnderstood("it ends before it starts.");
  if (first > contig.length)
    throw new NotUnderstood(`the data on ${contig.name} end at ${formatValue(contig.length)}.`);
  return { chrom: contig.name, start: Math.max(first - 1, 0), end: Math.min(last, contig.length) };
}

/** A band holds its sub-bands: 1q21 is 1q21.1 to 1q21.3. */
function bandOf(term, genome) {
  const [, name, first, last = first] = BAND.exec(term) ?? [];
  const contig = name && genome.find(name);
  if (!contig) return null;
  const bands = [first, last].flatMap((band) => {
    const found = genome.bands(contig.name).filter((each) => each.name.startsWith(band.toLowerCase()));
    if (found.length) return found;
    throw new NotUnderstood(
      genome.hasBands ? `${contig.name} has no band ${band}.` : "bands are known only in a run with --cytobands.",
    );
  });
  const start = Math.min(...bands.map((band) => band.start));
  if (start >= contig.length) throw new NotUnderstood(`it lies past the last data on ${contig.name}.`);
  const end = Math.min(Math.max(...bands.map((band) => band.end)), contig.length);
  return { chrom: contig.name, start, end, label: term };
}

function placesOf(term, { genome, names }) {
  const contig = genome.find(term);
  if (contig) return [{ chrom: contig.name, start: 0, end: contig.length }];
  const named = names.find(term);
  if (named) return named;
  const region = rangeOf(term, genome) ?? bandOf(term, genome);
  return region ? [region] : [];
}

function whyUnknown(term, names) {
  const similar = names.startingWith(term);
  if (similar.length) return `no gene has just this name. Similar: ${listed(similar, 6)}.`;
  const genes = names.genes.length ? "" : " Genes are known only in a run with --genes.";
  return `it is no contig, position, band, gene, or word of a call.${genes} ${EXAMPLES}`;
}

function knownWord(term, { calls, names }) {
  const word = SYNONYMS.get(term.toLowerCase()) ?? term.toLowerCase();
  if (COMMON_WORDS.has(word) || word.startsWith("score_") || calls.some((call) => wordsOf(call).has(word))) return word;
  throw new NotUnderstood(whyUnknown(term, names));
}

/** A call must overlap one of the `places`, and have all of the `words`. Terms that have a problem are left out. */
function parseQuery(text, sample) {
  const query = { places: [], words: [], problems: [] };
  for (const term of new Set(termsOf(text))) {
    try {
      const places = placesOf(term, sample);
      query.places.push(...places);
      if (!places.length) query.words.push(knownWord(term, sample));
    } catch (error) {
      if (!(error instanceof NotUnderstood)) throw error;
      query.problems.push({ term, reason: error.message });
    }
  }
  return query;
}

function problemOf({ places, words, problems }) {
  if (!problems.length) return "";
  const rest = places.length || words.length ? " The rest is shown." : "";
  if (problems.length === 1) return `“${problems[0].term}” was not understood: ${problems[0].reason}${rest}`;
  return `These were not understood: ${problems.map(({ term }) => term).join(", ")}.${rest}`;
}

function matches({ places, words, problems }, call) {
  if (!places.length && !words.length) return !problems.length;
  const isThere = !places.length || places.some((place) => overlaps(place, call));
  return isThere && words.every((word) => wordsOf(call).has(word));
}
