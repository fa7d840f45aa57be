const PLOT_FONT = "11px system-ui, sans-serif";
const SHARPNESS = 2; // canvas pixels per CSS pixel at least, so that a print is sharp

/** Round numbers between two bounds, at most about `count` of them. */
function ticks(low, high, count) {
  const rough = (high - low) / count,
    power = 10 ** Math.floor(Math.log10(rough));
  const step = power * [1, 2, 5, 10].find((factor) => factor * power >= rough * 0.999);
  const first = Math.ceil(low / step - 1e-9),
    last = Math.floor(high / step + 1e-9);
  return Array.from({ length: last - first + 1 }, (_, index) => Number(((first + index) * step).toPrecision(12)));
}

/** One panel on its own canvas, as wide as its parent. A value beyond the y range is a triangle at its edge. */
class Plot {
  constructor(parent, { label, title = "", x, y = [0, 1], height, top = title ? 20 : 6, bottom = 5, left = 56 }) {
    const width = Math.max(parent.clientWidth, 200);
    const ratio = Math.max(devicePixelRatio, SHARPNESS);
    const total = Math.ceil(top + height + bottom);
    this.canvas = element("canvas", { width: width * ratio, height: total * ratio, role: "img" });
    this.canvas.ariaLabel = `${title} ${label}`.trim();
    parent.append(this.canvas);
    Object.assign(this, { left, top, right: width - 8, bottom: top + height, xRange: x, yRange: y });
    this.pen = this.canvas.getContext("2d");
    this.pen.scale(ratio, ratio);
    this.pen.font = PLOT_FONT;
    this.pen.textBaseline = "middle";
    this.text(title, left, 10, "left", this.right - left);
    this.upright(label, 9, top + height / 2, "center");
  }

  x(value) {
    const [low, high] = this.xRange;
    return this.left + clamp((value - low) / (high - low), 0, 1) * (this.right - this.left);
  }

  y(value) {
    const [low, high] = this.yRange;
    return this.bottom - clamp((value - low) / (high - low), 0, 1) * (this.bottom - this.top);
  }

  text(words, x, y, align, maxWidth, colour = INK) {
    Object.assign(this.pen, { fillStyle: colour, textAlign: align });
    this.pen.fillText(words, x, y, maxWidth);
  }

  upright(words, x, y, align) {
    this.pen.save();
    this.pen.translate(x, y);
    this.pen.rotate(-Math.PI / 2);
    this.text(words, 0, 0, align);
    this.pen.restore();
  }

  width(words) {
    return this.pen.measureText(words).width;
  }

  /** A rectangle from `start` to `end` that stays visible however short it is. */
  band(start, end, colour, top = this.top, height = this.bottom - this.top) {
    this.pen.fillStyle = colour;
    this.pen.fillRect(this.x(start), top, Math.max(this.x(end) - this.x(start), 1), height);
  }

  yAxis(count = 5) {
    return this.yTicks(ticks(...this.yRange, count));
  }

  yTicks(values) {
    for (const value of values) {
      this.band(...this.xRange, "#0000001a", Math.round(this.y(value)), 1);
      this.text(formatValue(value), this.left - 5, this.y(value), "right");
    }
    return this;
  }

  /** The numbers are in units of `size`. */
  xTicks(label, size = 1) {
    for (const value of ticks(...this.xRange, Math.max((this.right - this.left) / 85, 2))) {
      this.band(value, value, INK, this.bottom, 4);
      const words = grouped.format(value / size);
      this.text(words, this.x(value), this.bottom + 12, this.x(value) > this.right - 20 ? "right" : "center");
    }
    this.caption(label);
  }

  caption(words) {
    this.text(words, (this.left + this.right) / 2, this.bottom + 26, "center");
  }

  /** `at` gives the position of the value with an index. */
  points(values, at, colour, size = 2.4) {
    const [low, high] = this.yRange;
    this.pen.fillStyle = colour;
    values.forEach((value, index) => {
      if (Number.isNaN(value)) return;
      const [x, y] = [this.x(at(index)), this.y(value)];
      if (value < low || value > high) this.text(value < low ? "▾" : "▴", x, y, "center", undefined, colour);
      else this.pen.fillRect(x - size / 2, y - size / 2, size, size);
    });
  }

  disc(words, x, y, fill, ink) {
    Object.assign(this.pen, { fillStyle: fill, strokeStyle: INK, lineWidth: 1 });
    this.pen.beginPath();
    this.pen.arc(this.x(x), this.y(y), 8, 0, 2 * Math.PI);
    this.pen.fill();
    this.pen.stroke();
    this.text(words, this.x(x), this.y(y) + 0.5, "center", undefined, ink);
  }

  line(values, at, colour, width = 1.8) {
    Object.assign(this.pen, { strokeStyle: colour, lineWidth: width, lineJoin: "round" });
    this.pen.beginPath();
    values.forEach((value, index) => {
      const joined = index && !Number.isNaN(values[index - 1]);
      if (!Number.isNaN(value)) this.pen[joined ? "lineTo" : "moveTo"](this.x(at(index)), this.y(value));
    });
    this.pen.stroke();
  }

  /** `rise` is its share of the panel's height. An arc with an end out of view runs off the side. */
  arc(start, end, colour, rise) {
    const [low, high] = this.xRange,
      beyond = (high - low) / 2,
      top = this.bottom - rise * (this.bottom - this.top);
    const foot = (value) => (value < low || value > high ? top : this.bottom);
    const middle = this.x((Math.max(start, low - beyond) + Math.min(end, high + beyond)) / 2);
    Object.assign(this.pen, { strokeStyle: colour, lineWidth: 1 });
    this.pen.beginPath();
    this.pen.moveTo(this.x(start), foot(start));
    this.pen.quadraticCurveTo(this.x(start), top, middle, top);
    this.pen.quadraticCurveTo(this.x(end), top, this.x(end), foot(end));
    this.pen.stroke();
  }
}
