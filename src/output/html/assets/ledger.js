// RSS over time, stacked by the ledger's rows, beside the ledger of one moment.

const ZOOM_KEYS = { "+": 0.5, "=": 0.5, "-": 2 };
const NARROWEST_SPAN_NS = 1e4;

const ledgers = data.rss.ledger_over_time;
const ledgerRows = data.rss.ledger ?? [];
const teardown = data.window.teardown_ns;

const ledgerAt = (moment) => ledgers.findLast(({ time_ns: time }) => time === moment?.time_ns);
const peakLedger = ledgerAt(data.rss.ledger_details);
// The one that the verdict speaks of.
const judgedLedger = ledgerAt({ time_ns: data.verdict_time_ns }) ?? peakLedger;

// The verdict's two figures, each with the rows that add up to it.
const LEDGER_SUMS = [
  ["held_bytes", "freed, still resident", ["retained", "fragmented"]],
  ["in_use_bytes", "in use", ["live", "rounding", "program_mappings"]],
];
const sumOf = ({ name }) => LEDGER_SUMS.findIndex(([, , parts]) => parts.includes(name));
// From the chart's top to its bottom.
const stackedRows = ledgerRows.toReversed().sort((a, b) => sumOf(a) - sumOf(b));

function ledgerTable(ledger, when) {
  const row = (label, name) => {
    const pair = figureOf(ledger, name);
    const hasShare = valueOf(pair) > 0 && !isBound(pair);
    return [label, figureCell(pair), hasShare ? percent(pair[0] / ledger.rss_bytes) : ""];
  };
  const rows = stackedRows.flatMap((entry, i) => {
    const [field, title] = LEDGER_SUMS[sumOf(entry)] ?? [];
    const opensSum = field && sumOf(entry) !== sumOf(stackedRows[i - 1] ?? {});
    const kind = (field ? ".term" : "") + (ledger[entry.name] ? "" : ".empty");
    const own = row(html(`span${kind}`, swatch(colour(entry.name)), entry.description), entry.name);
    return opensSum ? [row(html("b", title), field), own] : [own];
  });
  const untouched = figureOf(ledger, "untouched_bytes");
  return [
    table([when, "", ""], [...rows, [html("b", "RSS"), html("b", bytes(ledger.rss_bytes)), ""]]),
    valueOf(untouched) > ledger.rss_bytes / 100 &&
      note(`${withMargin(untouched)} more is allocated but was never touched, so is not resident.`),
  ];
}

const isSurvey = (reading) => "in_use_bytes" in reading;

function readingTable(reading, when) {
  if (isSurvey(reading)) return ledgerTable(reading, when);
  const rows = [
    ["allocated, touched or not", bytes(reading.live_bytes)],
    [html("b", "RSS"), html("b", bytes(reading.rss_bytes))],
  ];
  return [table([when, ""], rows), note("Where the RSS was is not observed: no survey was made then.")];
}

// The moments that can be pointed at: the surveys, and the ticks where there is no survey to show.
function readingsIn([from, to]) {
  const within = (list) => list.filter(({ time_ns: time }) => time >= from && time <= to);
  const surveys = within(ledgers);
  const isUnsurveyed = ({ time_ns: time }) =>
    surveys.length === 0 || time < ledgers[0].time_ns || time > ledgers.at(-1).time_ns;
  const readings = [...surveys, ...within(data.timeline).filter(isUnsurveyed)];
  return readings.sort((a, b) => a.time_ns - b.time_ns);
}

// Widens a span to the nearest tick if it has no reading of its own.
function spanWithReading([from, to]) {
  if (readingsIn([from, to]).length > 0) return [from, to];
  const { time_ns: time } = nearest(data.timeline, (tick) => tick.time_ns - (from + to) / 2);
  return [Math.min(from, time), Math.max(to, time)];
}

const hasBound = (name) => present(judgedLedger?.[name]) && isBound(figureOf(judgedLedger, name));

function ledgerBands(chart) {
  // One survey alone is drawn as a column.
  const half = (chart.to - chart.from) / 100;
  const times = ledgers.length === 1 ? [-half, half] : [0];
  const columns = ledgers.flatMap((ledger) =>
    times.map((shift) => ({ ...ledger, time: ledger.time_ns + shift })),
  );
  let floor = columns.map(({ time }) => [time, 0]);
  return stackedRows.toReversed().map(({ name }) => {
    const ceiling = floor.map(([time, height], at) => [time, height + columns[at][name]]);
    const band = chart.area([...ceiling, ...floor.reverse()], colour(name));
    floor = ceiling;
    return columns.length > 0 && configure(band, { class: hasBound(name) ? "band bound" : "band" });
  });
}

// Every mark has a line, and a label if there is room for it.
function markRules(chart) {
  let free = chart.left;
  const shown = data.marks.filter(({ time_ns: time }) => time >= chart.from && time <= chart.to);
  return shown.map(({ time_ns: time, label }) => {
    const width = CHARACTER_WIDTH * label.length;
    const x = Math.min(chart.x(time), chart.right - width);
    const fits = x >= free;
    if (fits) free = x + width + 6;
    return [
      chart.upright("line.rule", time),
      fits && svg("text.mark", { x, y: chart.top - 9 }, label),
    ];
  });
}

function timeOf({ time_ns: time }, [from, to]) {
  const late = present(teardown) && time > teardown ? ", during the teardown" : "";
  return `at ${moment(time, (to - from) / 200 || 1e6)}${late}`;
}

function describeReading(reading, span, marks = []) {
  const figures = isSurvey(reading)
    ? LEDGER_SUMS.map(([field, title]) => [title, withMargin(figureOf(reading, field))])
    : [["allocated", bytes(reading.live_bytes)]];
  return [
    timeOf(reading, span),
    [
      ["RSS", bytes(reading.rss_bytes)],
      ...figures,
      ...marks.slice(0, 5).map(({ label }) => ["mark", label]),
    ],
  ];
}

// Dragging across the chart calls `zoom` with the two times. A click or a tap calls `pick`.
function dragToZoom(chart, target, zoom, pick) {
  const selection = svg("rect.selection");
  let start = null;
  const span = (event) => [start, chart.pointer(event).value].sort((a, b) => a - b);
  const stop = () => {
    start = null;
    configure(selection, { width: 0 });
  };
  chart.add(selection);
  configure(target, {
    onpointerdown(event) {
      start = chart.pointer(event).value;
      target.setPointerCapture(event.pointerId);
    },
    onpointermove(event) {
      if (present(start)) configure(selection, chart.box(...span(event), 0, chart.highest));
    },
    onpointerup(event) {
      if (!present(start)) return;
      const [from, to] = span(event);
      stop();
      if (chart.x(to) - chart.x(from) > 8) zoom([from, to]);
      else pick(event);
    },
    onpointercancel: stop,
  });
}

// The cursor, the tooltip and the table beside the chart always describe the same reading.
function followReadings(chart, span, view) {
  const readings = readingsIn(span);
  const cursor = chart.upright("line.cursor", span[0]);
  const visit = (reading) => {
    configure(cursor, { x1: chart.x(reading.time_ns), x2: chart.x(reading.time_ns) });
    view.show(reading);
  };
  const marksNear = (x) => data.marks.filter((mark) => Math.abs(chart.x(mark.time_ns) - x) < 5);
  const under = (event) => {
    const { value } = chart.pointer(event);
    return nearest(readings, ({ time_ns: time }) => time - value);
  };
  const target = withTooltip(svg("rect.target.zoomable", chart.whole()), (event) => {
    visit(under(event));
    return describeReading(under(event), span, marksNear(chart.pointer(event).px));
  });
  configure(target, { onpointerleave: () => visit(view.pinned) });
  chart.add(cursor);
  dragToZoom(chart, target, view.zoom, (event) => view.pin(under(event)));
  chart.add(target);
  visit(view.pinned);

  const step = (reading) => {
    view.pin(reading);
    visit(reading);
    const description = describeReading(reading, span, marksNear(chart.x(reading.time_ns)));
    return [reading.time_ns, reading.rss_bytes ?? reading.live_bytes, description];
  };
  const zoomBy = (factor) =>
    view.zoom(span.map((edge) => view.pinned.time_ns + (edge - view.pinned.time_ns) * factor));
  withKeys(chart, readings, step, () => Math.max(readings.indexOf(view.pinned), 0));
  return configure(chart.node, {
    onkeydown: ({ key, ctrlKey, metaKey }) =>
      key in ZOOM_KEYS && !ctrlKey && !metaKey && zoomBy(ZOOM_KEYS[key]),
  });
}

function timelineChart(width, [from, to], view) {
  const ticks = data.timeline;
  const series = (field) =>
    ticks.filter((tick) => present(tick[field])).map((tick) => [tick.time_ns, tick[field]]);
  const highest = largest([
    ...ticks.map((tick) => tick.rss_bytes ?? tick.live_bytes),
    ...ledgers.map((ledger) => ledger.rss_bytes),
  ]);
  // Memory that is never touched can put live bytes far above RSS; the bands keep half the height.
  const up = heightAxis(
    "bytes",
    Math.max(highest, Math.min(largest(ticks.map((tick) => tick.live_bytes)), 2 * highest)),
  );
  const across = linearAxis("time", from, to, width / 100);
  const chart = {
    ...plot("RSS over time", width, 336, across, up),
    from,
    to: across.to,
    highest: up.to,
  };

  const rss = series("rss_bytes");
  chart.add(
    // Before the first survey and after the last, only the total is known.
    rss.length > 0 && chart.area([[rss[0][0], 0], ...rss, [rss.at(-1)[0], 0]], colour("line")),
    ledgerBands(chart),
    chart.line(rss, colour("ink")),
    chart.line(series("live_bytes"), colour("ink"), ".dashed"),
    present(teardown) && teardown < to && svg("rect.shade", chart.box(teardown, to, 0, up.to)),
    markRules(chart),
  );
  return followReadings(chart, [from, to], view);
}

// [label, reading] for the moments that have a button.
function namedMoments() {
  const isPeak = bytes(peakLedger?.rss_bytes) === bytes(data.rss.peak_bytes);
  const end = isOfThePresent ? "Now" : present(teardown) ? "Before the teardown" : "At the end";
  const named = [
    [isPeak ? "At the peak" : "Near the peak", peakLedger],
    [end, ledgerAt(data.rss.ledger_before_teardown_details)],
  ];
  if (!named.some(([, ledger]) => ledger === judgedLedger))
    named.unshift(["At the verdict", judgedLedger]);
  return named.filter(([, ledger]) => ledger);
}

function ledgerLegend([from, to]) {
  return legend(
    [html("span.swatch.line"), "RSS"],
    [html("span.swatch.line.dashed"), "allocated, touched or not"],
    [swatch(colour("line")), "not surveyed"],
    ledgerRows.some(({ name }) => hasBound(name)) && "pale, with a dotted edge: an upper bound",
    present(teardown) && to - teardown > (to - from) / 100 && "faded: the teardown at exit",
    html("span.hint", "click to pin a moment; drag, or press + and -, to zoom"),
  );
}

function ledgerSection() {
  const title = "Where the RSS is";
  if (data.timeline.length === 0)
    return card(title, null, note("Not observed: the trace has no reading of RSS in this time."));
  if (!isTraced) return card(title, null, html("div.ledger.flow", ledgerTable(judgedLedger, "now")));

  const all = readingsIn([0, Infinity]);
  const whole = [all[0].time_ns, all.at(-1).time_ns];
  const named = namedMoments();
  const side = html("div.ledger.flow");
  const reset = html("button", { hidden: true, onclick: () => view.zoom(whole) }, "Whole run");
  let [span, buttons] = [whole, null];
  const view = {
    pinned: judgedLedger ?? all.at(-1),
    show: (reading) => fill(side, readingTable(reading, timeOf(reading, span))),
    pin(reading) {
      view.pinned = reading;
      buttons?.mark(named.findLastIndex(([, ledger]) => ledger === reading));
    },
    zoom([from, to]) {
      if (to - from < NARROWEST_SPAN_NS) return;
      span = spanWithReading([Math.max(from, whole[0]), Math.min(to, whole[1])]);
      reset.hidden = span[0] === whole[0] && span[1] === whole[1];
      const readings = readingsIn(span);
      if (!readings.includes(view.pinned))
        view.pin(nearest(readings, ({ time_ns: time }) => time - view.pinned.time_ns));
      hideTooltip();
      chart.redraw();
    },
  };
  const chart = responsive("div.chart", (width) => timelineChart(width, span, view));
  const goTo = (index) => {
    view.pinned = named[index][1];
    if (!readingsIn(span).includes(view.pinned)) view.zoom(whole);
    view.show(view.pinned);
    chart.redraw();
  };
  if (named.length > 0)
    buttons = choice(
      named.map(([label]) => label),
      goTo,
      named.findLastIndex(([, ledger]) => ledger === judgedLedger),
    );
  return card(
    title,
    [reset, buttons],
    html("div.split.wide-left", html("div.flow", chart, ledgerLegend(whole)), side),
  );
}
