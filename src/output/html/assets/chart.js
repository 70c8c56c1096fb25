// Scales and axes. A chart is drawn in pixels, at the width that it has.

const MARGIN = { top: 22, right: 14, bottom: 26, left: 58 };
const CHARACTER_WIDTH = 6.3; // about, in a chart's labels
const TIME_STEPS = [15, 30, 60, 120, 300, 600, 900, 1800, 3600, 7200, 10800, 21600, 43200];

// Each gives a round step of at least `rough`.
const STEPS = {
  count(rough) {
    const power = 10 ** Math.floor(Math.log10(Math.max(rough, 1)));
    return power * [1, 2, 5, 10].find((factor) => factor * power >= rough);
  },
  bytes(rough) {
    const unit = 1024 ** Math.floor(Math.log2(Math.max(rough, 1)) / 10);
    const step = STEPS.count(rough / unit);
    return unit * (step >= 500 ? 512 * (step / 500) : step);
  },
  time(rough) {
    if (rough <= 1e10) return STEPS.count(rough);
    const seconds = TIME_STEPS.find((step) => step * 1e9 >= rough);
    return seconds ? seconds * 1e9 : 864e11 * STEPS.count(rough / 864e11);
  },
};
const TICK_LABELS = {
  count: compact,
  bytes: (value) => (value ? bytes(value) : "0"),
  time: moment,
};

// An axis is {from, to, ticks}, and each tick is [value, label].
function linearAxis(kind, from, to, most) {
  if (!(to > from)) to = from + 1;
  const step = STEPS[kind]((to - from) / Math.max(most, 2));
  const values = range(Math.ceil(from / step), Math.floor(to / step) + 1).map((i) => i * step);
  return { from, to, ticks: values.map((value) => [value, TICK_LABELS[kind](value, step)]) };
}

const heightAxis = (kind, highest) => linearAxis(kind, 0, Math.max(highest, 1) * 1.04, 7);

// For columns or rows numbered from `from` up to `to`. A label sits at `offset` within its band.
function bandAxis(from, to, most, label, offset, multiple = 1) {
  const every = multiple * Math.ceil((to - from) / Math.max(most, 1) / multiple);
  const ticks = range(from, to)
    .filter((i) => (i + 1) % every === 0)
    .map((i) => [i + offset, label(i)]);
  return { from, to, ticks };
}

function plot(label, width, height, across, up) {
  const [left, right] = [MARGIN.left, width - MARGIN.right];
  const [top, bottom] = [MARGIN.top, height - MARGIN.bottom];
  const x = (value) => left + ((value - across.from) / (across.to - across.from)) * (right - left);
  const y = (value) => bottom - ((value - up.from) / (up.to - up.from)) * (bottom - top);
  const anchor = (value) => (x(value) > width - 26 ? "end" : "middle");
  const node = svg(
    "svg",
    { width, height, viewBox: `0 0 ${width} ${height}`, role: "img", "aria-label": label },
    up.ticks.map(([value, text]) => [
      svg("line.grid", { x1: left, x2: right, y1: y(value), y2: y(value) }),
      svg("text", { x: left - 8, y: y(value) + 4, "text-anchor": "end" }, text),
    ]),
    across.ticks.map(([value, text]) => [
      svg("line.grid", { x1: x(value), x2: x(value), y1: bottom, y2: bottom + 5 }),
      svg("text", { x: x(value), y: bottom + 18, "text-anchor": anchor(value) }, text),
    ]),
  );
  // An inner svg clips what lies beyond the axes.
  const size = { width: Math.max(right - left, 1), height: bottom };
  const inside = svg("svg", { x: left, ...size, viewBox: `${left} 0 ${size.width} ${bottom}` });
  node.append(inside);

  const path = (points) =>
    points.map(([a, b], i) => `${i ? "L" : "M"}${x(a).toFixed(1)} ${y(b).toFixed(1)}`).join("");
  const box = (x0, x1, y0, y1, gap = 0) => ({
    x: x(x0) + gap / 2,
    width: Math.max(x(x1) - x(x0) - gap, 0.5),
    y: y(y1),
    height: Math.max(y(y0) - y(y1), 0),
  });
  return {
    node,
    x,
    y,
    left,
    right,
    top,
    box,
    add: (...shapes) =>
      shapes
        .flat(Infinity)
        .filter(present)
        .forEach((shape) => inside.append(shape)),
    line: (points, paint, kind = "") =>
      svg(`path.trace${kind}`, { d: path(points), stroke: paint }),
    area: (points, paint) => svg("path", { d: `${path(points)}Z`, fill: paint }),
    upright: (selector, value) =>
      svg(selector, { x1: x(value), x2: x(value), y1: top - 4, y2: bottom }),
    whole: () => box(across.from, across.to, up.from, up.to),
    pointer(event) {
      const origin = node.getBoundingClientRect();
      const [px, py] = [event.clientX - origin.left, event.clientY - origin.top];
      const share = Math.min(Math.max((px - left) / (right - left), 0), 1);
      return { px, py, value: across.from + share * (across.to - across.from) };
    },
  };
}

// Where a key leads from `index`, among `length` stops; undefined for any other key.
function stepBy(key, index, length) {
  const page = Math.ceil(length / 10);
  const moves = {
    ArrowLeft: -1,
    ArrowRight: 1,
    PageUp: -page,
    PageDown: page,
    Home: -length,
    End: length,
  };
  return key in moves ? Math.min(Math.max(index + moves[key], 0), length - 1) : undefined;
}

// Lets the keyboard read a chart. `visit(stop)` gives [across, up, [title, pairs]] for each of
// `stops`, and `start()` the index to go on from, where something else can move it.
function withKeys(chart, stops, visit, start = null) {
  const ring = svg("circle.ring", { r: 5, cx: -10 });
  let index = 0;
  const current = () => start?.() ?? index;
  const show = (next) => {
    index = next;
    const [across, up, description] = visit(stops[index]);
    const [cx, cy] = [chart.x(across), chart.y(up)];
    const origin = chart.node.getBoundingClientRect();
    configure(ring, { cx, cy });
    showTooltip({ clientX: origin.left + cx, clientY: origin.top + cy }, ...description);
  };
  chart.node.append(ring);
  return configure(chart.node, {
    tabindex: 0,
    role: "application",
    "aria-roledescription": "chart; the left and right arrows read it",
    onkeydown(event) {
      const next = stepBy(event.key, current(), stops.length);
      if (!present(next) || event.altKey || event.ctrlKey || event.metaKey) return;
      event.preventDefault();
      show(next);
    },
    // By now the browser has scrolled to the chart.
    onkeyup: ({ key }) => key === "Tab" && show(current()),
    onblur: hideTooltip,
  });
}
