const PAGE_ROWS = 100; // rows are added in pages, as thousands at once would be slow to lay out
const MAX_CELL = 200; // characters
const KEY_REPEAT = 80; // ms; browsers refuse to change the address much more often
const collator = new Intl.Collator("en", { numeric: true });

function plainTable(names, rows, className = "") {
  const line = (tag, cells) => element("tr", {}, ...cells.map((cell) => element(tag, {}, cell)));
  const body = element("tbody", {}, ...rows.map((cells) => line("td", cells)));
  return element("table", { className }, element("thead", {}, line("th", names)), body);
}

/** A column that shows one property of its rows. */
const field = (label, key, help = "") => ({ label, help, value: (row) => row[key] });

/** Missing values come last either way. */
function compareCells(one, other, sign) {
  if (one == null || other == null) return (one == null) - (other == null);
  return sign * (typeof one === "number" && typeof other === "number" ? one - other : collator.compare(one, other));
}

/**
 * A sortable table with one selected row, which the arrow keys, Home and End move.
 * A column has a `label`, a `value(row)` to sort by, and optionally `show(row)`, `help` and `left`.
 * An order is a column's label, after a minus sign if it descends. The owner may handle `select` and `sort`.
 */
class Table {
  constructor(
    columns,
    rows,
    { select = (row) => this.highlight(row), sort = (order) => this.list(this.keep, order), open = () => {} },
  ) {
    Object.assign(this, { columns, rows, onSelect: select, onOpen: open, lastKey: 0 });
    this.headers = columns.map((column) => {
      const isNumber = !column.left && rows.some((row) => typeof column.value(row) === "number");
      const onclick = () => sort(this.order === column.label ? `-${column.label}` : column.label);
      const label = button(column.label, onclick, { title: column.help ?? "" });
      return element("th", { scope: "col", className: isNumber ? "number" : "" }, label);
    });
    this.body = element("tbody", { onkeydown: (event) => this.press(event) });
    this.body.addEventListener("focusin", ({ target }) => {
      if (target.matches(":focus-visible")) this.node.scrollLeft = 0; // Tab has passed the last column's title
    });
    const head = element("thead", {}, element("tr", {}, ...this.headers));
    const onscroll = () => {
      const { scrollTop, clientHeight, scrollHeight } = this.node;
      if (scrollTop + 2 * clientHeight > scrollHeight) this.extend(this.body.rows.length + 1);
    };
    this.node = element("div", { className: "scroll", onscroll }, element("table", { role: "grid" }, head, this.body));
    this.list(() => true);
  }

  list(keep, order = "") {
    Object.assign(this, { keep, order, shown: this.rows.filter(keep) });
    this.columns.forEach(({ label, value }, index) => {
      const sign = { [label]: 1, [`-${label}`]: -1 }[order];
      this.headers[index].ariaSort = { 1: "ascending", "-1": "descending" }[sign] ?? null;
      if (sign) this.shown.sort((one, other) => compareCells(value(one), value(other), sign));
    });
    this.body.replaceChildren();
    this.node.scrollTop = 0;
    this.extend(1);
    this.highlight(null);
  }

  cell(row, index) {
    const column = this.columns[index];
    const shown = column.show?.(row) ?? formatValue(column.value(row));
    const content = shown.length > MAX_CELL ? `${shown.slice(0, MAX_CELL)}…` : shown;
    const cell = element("td", { className: this.headers[index].className }, content);
    if (content.length > 30) cell.title = content;
    return cell;
  }

  extend(count) {
    const stop = Math.ceil(count / PAGE_ROWS) * PAGE_ROWS;
    for (const row of this.shown.slice(this.body.rows.length, stop)) {
      const onclick = (event) => {
        this.choose(row);
        if (!event.target.closest("a")) this.onOpen(row);
      };
      const cells = this.columns.map((_, index) => this.cell(row, index));
      this.body.append(element("tr", { tabIndex: -1, ariaSelected: false, onclick }, ...cells));
    }
  }

  /** Marks a row, if it is shown, and scrolls the table to it. Only one row is a tab stop, so that Tab leaves. */
  highlight(row) {
    for (const line of this.body.querySelectorAll('[tabindex="0"]'))
      Object.assign(line, { tabIndex: -1, ariaSelected: false });
    const index = this.shown.indexOf(row);
    this.extend(index + 1);
    const line = this.body.rows[Math.max(index, 0)];
    if (!line) return;
    Object.assign(line, { tabIndex: 0, ariaSelected: index >= 0 });
    if (index < 0) return;
    const { offsetTop: top, offsetHeight: height } = line;
    this.node.scrollTop = clamp(this.node.scrollTop, top + height - this.node.clientHeight, top - 2 * height);
  }

  choose(row) {
    this.onSelect(row);
    const line = this.body.rows[this.shown.indexOf(row)];
    line?.focus({ preventScroll: true }); // which would also scroll sideways, past the first columns
    const { top, bottom } = line?.getBoundingClientRect() ?? {};
    if (top < 0 || bottom > innerHeight) this.node.scrollIntoView({ block: "nearest" });
  }

  press(event) {
    const index = event.target.closest("tr").sectionRowIndex;
    const last = this.shown.length - 1;
    const moves = { ArrowDown: 1, ArrowUp: -1, PageDown: 15, PageUp: -15, Home: -index, End: last, Enter: 0, " ": 0 };
    if (!Object.hasOwn(moves, event.key)) return;
    event.preventDefault();
    if (event.repeat && event.timeStamp - this.lastKey < KEY_REPEAT) return;
    this.lastKey = event.timeStamp;
    const row = this.shown[clamp(index + moves[event.key], 0, last)];
    this.choose(row);
    if (event.key === "Enter") this.onOpen(row);
  }
}
