// RSS over time, stacked by the ledger's rows, beside the ledger of one moment.

const ledgers = data.rss.ledger_over_time;
const ledgerRows = data.rss.ledger ?? [];
const teardown = data.window.teardown_ns;

const ledgerAt = (moment) => ledgers.findLast(({ time_ns: time }) => time === moment?.time_ns);
const peakLedger = ledgerAt(data.rss.ledger_details);
// The one that the verdict speaks of.
const judgedLedger = ledgerAt({ time_ns: data.verdict_time_ns }) ?? peakLedger;

function ledgerTable(ledger, when) {
  const rows = ledgerRows.map(({ name, description }) => {
    const pair = figureOf(ledger, name);
    const share = valueOf(pair) ? percent(pair[0] / ledger.rss_bytes) : "";
    return [
      html(valueOf(pair) ? "span" : "span.empty", swatch(colour(name)), description),
      figureCell(pair),
      share,
    ];
  });
  // Top to bottom as in the chart.
  const body = [...rows.reverse(), [html("b", "RSS"), html("b", bytes(ledger.rss_bytes)), ""]];
  const untouched = figureOf(ledger, "untouched_bytes");
  return [
    table([when, "", ""], body),
    valueOf(untouched) > ledger.rss_bytes / 100 &&
      note(`${figure(untouched)} more is allocated but was never touched, so is not resident.`),
  ];
}

function ledgerBands(chart) {
  // One survey alone is drawn as a column.
  const half = (chart.to - chart.from) / 100;
  const times = ledgers.length === 1 ? [-half, half] : [0];
  const columns = ledgers.flatMap((ledger) =>
    times.map((shift) => ({ ...ledger, time: ledger.time_ns + shift })),
  );
  let floor = columns.map(({ time }) => [time, 0]);
  return ledgerRows.map(({ name }) => {
    const ceiling = floor.map(([time, height], at) => [time, height + columns[at][name]]);
    const band = chart.area([...ceiling, ...floor.reverse()], colour(name));
    floor = ceiling;
    return columns.length > 0 && configure(band, { class: "band" });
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

function describeMoment(chart, event) {
  const { timeline, marks } = data;
  const { px, value } = chart.pointer(event);
  const { time_ns: time, ...tick } = nearest(timeline, ({ time_ns: at }) => at - value);
  const near = marks.filter((mark) => Math.abs(chart.x(mark.time_ns) - px) < 5).slice(0, 5);
  const late = present(teardown) && time >= teardown ? ", during the teardown" : "";
  return [
    moment(time, (chart.to - chart.from) / 200) + late,
    [
      ["RSS", bytes(tick.rss_bytes)],
      ["in live blocks", bytes(tick.live_bytes)],
      ...near.map(({ label }) => ["mark", label]),
    ],
  ];
}

// Dragging across the chart calls `zoom` with the two times.
function dragToZoom(chart, target, zoom) {
  const selection = svg("rect.selection");
  let start = null;
  const span = (event) => [start, chart.pointer(event).value].sort((a, b) => a - b);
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
      const [from, to] = present(start) ? span(event) : [0, 0];
      start = null;
      configure(selection, { width: 0 });
      if (chart.x(to) - chart.x(from) > 8 && to - from > 1e4) zoom([from, to]);
    },
    onpointercancel: () => (start = null),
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

  const cursor = chart.upright("line.cursor", from);
  const point = (ledger) =>
    configure(
      cursor,
      ledger ? { x1: chart.x(ledger.time_ns), x2: chart.x(ledger.time_ns) } : { x1: 0, x2: 0 },
    );
  point(view.pinned());
  const target = withTooltip(svg("rect.target.zoomable", chart.whole()), (event) =>
    describeMoment(chart, event),
  );
  const rss = series("rss_bytes");
  chart.add(
    // Before the first survey and after the last, only the total is known.
    rss.length > 0 && chart.area([[rss[0][0], 0], ...rss, [rss.at(-1)[0], 0]], colour("line")),
    ledgerBands(chart),
    chart.line(rss, colour("ink")),
    chart.line(series("live_bytes"), colour("ink"), ".dashed"),
    present(teardown) && teardown < to && svg("rect.shade", chart.box(teardown, to, 0, up.to)),
    markRules(chart),
    cursor,
  );
  dragToZoom(chart, target, view.zoom);
  chart.add(target);

  const visit = (ledger) => {
    point(ledger);
    view.show(ledger);
  };
  if (ledgers.length > 0) {
    configure(target, {
      onpointermove(event) {
        const { value } = chart.pointer(event);
        visit(nearest(ledgers, ({ time_ns: time }) => time - value));
      },
      onpointerleave: () => visit(view.pinned()),
    });
  }
  return chart.node;
}

function ledgerSection() {
  const ticks = data.timeline;
  const title = "Where the RSS is";
  if (ticks.length === 0)
    return card(title, null, note("Not observed: the trace has no reading of RSS in this time."));
  if (!isTraced) return card(title, null, html("div.ledger.flow", ledgerTable(judgedLedger, "now")));

  const whole = [ticks[0].time_ns, ticks.at(-1).time_ns];
  const side = html("div.ledger.flow");
  const reset = html("button", { hidden: true, onclick: () => view.zoom(whole) }, "Whole run");
  let [span, pinned] = [whole, undefined];
  const view = {
    pinned: () => pinned,
    show: (ledger) =>
      ledger &&
      fill(
        side,
        ledgerTable(ledger, `at ${moment(ledger.time_ns, (span[1] - span[0]) / 200 || 1e6)}`),
      ),
    zoom(next) {
      span = next;
      reset.hidden = span === whole;
      hideTooltip();
      chart.redraw();
    },
  };
  const chart = responsive("div.chart", (width) => timelineChart(width, span, view));
  const stops = [
    ["At the peak", peakLedger],
    ["At the end", ledgerAt(data.rss.ledger_before_teardown_details)],
  ];
  const isJudged = ([, ledger]) => ledger === judgedLedger;
  if (!stops.some(isJudged)) stops.unshift(["At the verdict", judgedLedger]);
  const moments =
    present(peakLedger) &&
    choice(
      stops.map(([label]) => label),
      (index) => {
        pinned = stops[index][1];
        view.show(pinned);
        chart.redraw();
      },
      stops.findIndex(isJudged),
    );
  if (!moments)
    fill(side, note("The ledger was not observed: the trace has no survey in this time."));
  const key = legend(
    [html("span.swatch.line"), "RSS"],
    [html("span.swatch.line.dashed"), "live blocks, touched or not"],
    [swatch(colour("line")), "not surveyed"],
    present(teardown) &&
      whole[1] - teardown > (whole[1] - whole[0]) / 100 &&
      "faded: the teardown at exit",
    "drag to zoom",
  );
  return card(
    title,
    [reset, moments],
    html("div.split.wide-left", html("div.flow", chart, key), side),
  );
}
