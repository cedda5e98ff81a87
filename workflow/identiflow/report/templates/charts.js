// Draws the records of report/charts.py as SVG. Lengths are in pixels.

const INK = "#1f2933", GREY = "#6b7580";
const LEFT = 62, RIGHT = 18, BELOW = 44, LINE = 16;
const LETTER = 7; // about how wide one is
const PANEL = 225; // the least width of charts that stand side by side
const TRIANGLES = { up: "m0-5l5 9h-10z", down: "m0 5l5-9h-10z", left: "m-5 0l9 5v-10z", right: "m5 0l-9 5v-10z" };

function add(parent, tag, attributes, text = "") {
  const made = document.createElementNS("http://www.w3.org/2000/svg", tag);
  for (const [name, value] of Object.entries(attributes)) made.setAttribute(name, value);
  made.append(text.replace(/[\u0000-\u001f]/g, " ")); // XML allows no control character
  parent?.append(made);
  return made;
}

function shortened(text, width) {
  const letters = [...text], most = Math.floor(width / LETTER), half = Math.max(Math.floor((most - 1) / 2), 1);
  return letters.length <= most ? text : `${letters.slice(0, half).join("")}…${letters.slice(-half).join("")}`;
}

function wrapped(text, width) {
  const lines = [];
  for (const word of text.split(" ")) {
    const fits = lines.length && LETTER * `${lines.at(-1)} ${word}`.length <= width;
    lines.push(fits ? `${lines.pop()} ${word}` : word);
  }
  return lines;
}

function written(value) {
  const rounded = Number(value.toPrecision(12)), size = Math.abs(rounded);
  return size === 0 || (size >= 1e-3 && size < 1e5) ? String(rounded) : rounded.toExponential().replace("+", "");
}

function counting(first, last) {
  return Array.from({ length: Math.max(last - first + 1, 0) }, (_, i) => first + i);
}

function evenTicks(low, high, most) {
  const rough = (high - low) / most, decade = 10 ** Math.floor(Math.log10(rough));
  const step = decade * [1, 2, 5, 10].find(lead => lead * decade >= rough);
  const ticks = counting(Math.ceil(low / step), Math.floor(high / step)).map(i => i * step);
  return ticks.length < 2 && most < 8 ? evenTicks(low, high, most + 1) : ticks;
}

function logTicks(low, high, most) {
  const powers = counting(Math.floor(Math.log10(low)), Math.ceil(Math.log10(high)));
  const within = leads => powers.flatMap(p => leads.map(lead => lead * 10 ** p)).filter(t => t >= low && t <= high);
  const ticks = [[1, 2, 5], [1, 3]].map(within).find(found => found.length <= most + 1) ?? within([1]);
  return ticks.filter((_, i) => i % Math.ceil(ticks.length / (most + 1)) === 0);
}

// The places and the labels of an axis' ticks.
function ticksOf({ low, high, log, linear_below: floor, names }, most) {
  if (names.length) return [...names.entries()].filter(([i]) => i % Math.ceil(names.length / most) === 0);
  let ticks;
  if (floor) ticks = [0, ...logTicks(2 * floor, high, most - 1)];
  else ticks = log && high > 5 * low ? logTicks(low, high, most) : evenTicks(low, high, most);
  return ticks.map(tick => [tick, written(tick)]);
}

// A function from values to pixels, which leaves a margin at both ends.
function placing({ low, high, log, linear_below: floor }, start, end) {
  const spread = floor ? value => Math.asinh(value / floor) : log ? Math.log : value => value;
  const [from, span, margin] = [spread(low), spread(high) - spread(low), 7 * Math.sign(end - start)];
  return value => start + margin + ((end - start - 2 * margin) * (spread(value) - from)) / span;
}

function drawMark(parent, { shape, colour, x, y }, across, down) {
  const points = x.map((at, i) => at !== null && y[i] !== null && `${across(at).toFixed(1)} ${down(y[i]).toFixed(1)}`);
  const each = symbol => points.filter(Boolean).map(point => `M${point}${symbol}`).join("");
  if (shape === "box") {
    const d = `M${points[0]}H${across(x[1])}V${down(y[1])}H${across(x[0])}z`;
    add(parent, "path", { d, fill: colour, opacity: 0.14 });
  } else if (shape === "dots") {
    const size = points.length < 200 ? 5 : 3.4;
    add(parent, "path", { d: each("h0"), stroke: colour, "stroke-width": size, "stroke-linecap": "round", opacity: 0.8 });
  } else if (shape in TRIANGLES) {
    add(parent, "path", { d: each(TRIANGLES[shape]), fill: colour });
  } else {
    const d = points.map((point, i) => (point ? `${points[i - 1] ? "L" : "M"}${point}` : "")).join("");
    const style = shape === "dashes" ? { "stroke-dasharray": "4 3" } : { "stroke-width": 1.5 };
    add(parent, "path", { d, fill: "none", stroke: colour, ...style });
  }
}

// The title and the key go above the axes, where they cover no data. Returns their height.
function drawHeading(group, { title, key }, width) {
  const left = LEFT / 2;
  let x = left, y = title ? LINE : 0;
  if (title) add(group, "text", { x, y, "font-weight": "bold" }, shortened(title, (width - left) / 1.1));
  if (key.length) y += LINE;
  for (const [text, fill] of key) {
    if (x > left && x + LETTER * text.length > width) [x, y] = [left, y + LINE];
    wrapped(text, width - left).forEach((line, i) => {
      if (i) y += LINE;
      add(group, "text", { x, y, fill }, line);
    });
    x += LETTER * (text.length + 2);
  }
  return y + 6;
}

// Returns where it ends below.
function drawAxes(group, chart, width, top) {
  const bottom = top + chart.height, right = width - RIGHT, size = { width: right - LEFT, height: chart.height };
  const across = placing(chart.x, LEFT, right), down = placing(chart.y, bottom, top);
  const area = add(group, "svg", { x: LEFT, y: top, ...size, viewBox: `${LEFT} ${top} ${size.width} ${size.height}` });
  chart.marks.forEach(mark => drawMark(area, mark, across, down));
  let frame = `M${LEFT} ${top}V${bottom}H${right}`;
  const most = Math.min(Math.floor(size.width / 48), 9), room = size.width / Math.min(most, chart.x.names.length);
  let taken = -Infinity;
  for (const [tick, label] of chart.x.label ? ticksOf(chart.x, most) : []) {
    const text = shortened(label, room), half = (LETTER * text.length) / 2, x = Math.min(across(tick), width - half);
    frame += `M${across(tick)} ${bottom}v4`;
    if (x - half < taken) continue;
    add(group, "text", { x, y: bottom + LINE, fill: GREY, "text-anchor": "middle" }, text);
    taken = x + half;
  }
  for (const [tick, label] of ticksOf(chart.y, Math.max(Math.floor(chart.height / 36), 3))) {
    frame += `M${LEFT} ${down(tick)}h-4`;
    const squeeze = label.length > 6 ? { textLength: LEFT - 20, lengthAdjust: "spacingAndGlyphs" } : {};
    add(group, "text", { x: LEFT - 6, y: down(tick) + 4, fill: GREY, "text-anchor": "end", ...squeeze }, label);
  }
  add(group, "path", { d: frame, fill: "none", stroke: GREY });
  const centred = { "text-anchor": "middle" }, upright = `translate(11 ${top + chart.height / 2}) rotate(-90)`;
  add(group, "text", { x: (LEFT + right) / 2, y: bottom + 2 * LINE + 2, ...centred }, shortened(chart.x.label, size.width + 2 * RIGHT));
  add(group, "text", { transform: upright, ...centred }, shortened(chart.y.label, chart.height + 30));
  return chart.x.label ? bottom + BELOW : bottom + 2;
}

function draw({ charts, side_by_side: sideBySide }, width) {
  const columns = sideBySide ? Math.max(Math.floor(width / PANEL), 1) : 1, each = width / columns;
  const svg = add(null, "svg", { width, fill: INK, "font-family": "DejaVu Sans, Verdana, sans-serif", "font-size": 11 });
  add(svg, "rect", { width: "100%", height: "100%", fill: "white" });
  let height = 0;
  for (let first = 0; first < charts.length; first += columns) {
    const row = charts.slice(first, first + columns);
    const groups = row.map((_, i) => add(svg, "g", { transform: `translate(${i * each} ${height})` }));
    const top = Math.max(...row.map((chart, i) => drawHeading(groups[i], chart, each)));
    height += Math.max(...row.map((chart, i) => drawAxes(groups[i], chart, each, top)));
  }
  svg.setAttribute("height", height);
  svg.setAttribute("viewBox", `0 0 ${width} ${height}`);
  return svg;
}
