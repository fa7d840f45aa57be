// Files for the reader to keep: the filtered table, and a picture.

const PICTURE_MARGIN = 14; // pixels

function download(blob, name) {
  const href = URL.createObjectURL(blob);
  element("a", { href, download: name.replace(/[^\p{L}\p{N}.-]+/gu, "_") }).click();
  setTimeout(() => URL.revokeObjectURL(href), 60_000);
}

/** As tables.py writes a cell: a spreadsheet must not take text for a formula. */
function tableCell(value) {
  if (typeof value !== "string") return String(value ?? "");
  const isFormula = /^['\s]*[=+@-]/.test(value) && !/^[+-]?\d+(\.\d+)?$/.test(value);
  const text = isFormula ? `'${value}` : value;
  return /["\t\r\n]/.test(text) ? `"${text.replaceAll('"', '""')}"` : text;
}

/** With the columns of calls.tsv. */
function saveTable(sample, calls) {
  const names = Object.keys(sample.data.calls).filter((name) => !name.startsWith("@"));
  const rows = [names, ...calls.map((call) => names.map((name) => call[name]))];
  const text = rows.map((cells) => `${cells.map(tableCell).join("\t")}\n`).join("");
  download(new Blob([text], { type: "text/tab-separated-values" }), `${sample.name} calls.tsv`);
}

/** Each word is drawn where the browser has laid it out. */
function copyText(pen, node, origin) {
  const style = getComputedStyle(node.parentElement);
  Object.assign(pen, { font: `${style.fontWeight} ${style.fontSize} ${style.fontFamily}`, fillStyle: style.color });
  const range = document.createRange();
  for (const word of node.data.matchAll(/[^\s-]+-?|-/g)) {
    range.setStart(node, word.index);
    range.setEnd(node, word.index + word[0].length);
    const [box] = range.getClientRects();
    if (box) pen.fillText(word[0], box.left - origin.left, box.top + box.height / 2 - origin.top);
  }
}

/** The pane as it is seen, above the line that says where it comes from. */
function savePicture(content, name) {
  const origin = content.getBoundingClientRect();
  const [width, height] = [origin.width, origin.height + 24].map((size) => size + 2 * PICTURE_MARGIN);
  const canvas = element("canvas", { width: SHARPNESS * width, height: SHARPNESS * height });
  const pen = canvas.getContext("2d");
  pen.scale(SHARPNESS, SHARPNESS);
  Object.assign(pen, { fillStyle: "white", textBaseline: "middle" });
  pen.fillRect(0, 0, width, height);
  pen.translate(PICTURE_MARGIN, PICTURE_MARGIN);
  for (const part of content.querySelectorAll("canvas, .swatch")) {
    const box = part.getBoundingClientRect();
    const place = [box.left - origin.left, box.top - origin.top, box.width, box.height];
    pen.fillStyle = part.style.background;
    if (part.matches("canvas")) pen.drawImage(part, ...place);
    else pen.fillRect(...place);
  }
  const texts = document.createTreeWalker(content, NodeFilter.SHOW_TEXT);
  while (texts.nextNode()) copyText(pen, texts.currentNode, origin);
  Object.assign(pen, { font: PLOT_FONT, fillStyle: INK });
  pen.fillText(document.getElementById("stamp").textContent, 0, origin.height + 16, origin.width);
  canvas.toBlob((blob) => download(blob, `${name}.png`));
}
