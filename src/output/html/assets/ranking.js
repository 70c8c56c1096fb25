// The page of `compare` and `replay`: allocators by peak RSS.

const PAINTS = [
  "live",
  "static_data",
  "program_mappings",
  "retained",
  "stacks",
  "fragmented",
  "rounding",
  "lazy_free",
  "files",
];
const KEY_STEPS = 50;
const FORMATS = { bytes, ratio, count, ns: duration };

const predicted = data.kind === "predicted";
// A replay also ranks the backend that was recorded, whether or not it was asked for.
const results = [
  ...data.results,
  ...(data.results.some(({ baseline }) => baseline) ? [] : [data.recorded.replayed]),
].sort((a, b) => (a.rank ?? Number.MAX_VALUE) - (b.rank ?? Number.MAX_VALUE));
const ranked = results.filter(({ failure }) => !failure);
const paintOf = (result) => colour(PAINTS[results.indexOf(result) % PAINTS.length]);
const nameOf = (result) => [swatch(paintOf(result)), html("code", result.backend)];
const mark = predicted ? "~" : "";

// Over the runs. A replay has only one.
const spreadOf = (result, name) =>
  present(result[name]) && {
    median: result[name],
    ...(result.ranges?.[name] ?? { min: result[name], max: result[name] }),
  };

function verdictSection() {
  const variables = results.find(({ backend }) => backend === data.choice)?.variables;
  const headline = predicted
    ? `Predicted by replaying ${data.trace}`
    : `Measured by running ${data.command}`;
  const setting =
    variables &&
    html("div.tile.first-cure", note("Start the program with"), html("code", variables));
  return html(
    "section",
    html("p.headline", headline),
    html("h1", data.verdict),
    setting ? html("div.tiles", setting) : null,
  );
}

function changeCell({ baseline: isBaseline, peak_change: change }) {
  if (isBaseline) return html("span.note", predicted ? "as recorded" : "baseline");
  if (!present(change)) return "";
  if (Math.abs(change) < 0.005) return "same";
  const tone = Math.abs(change) < 0.05 ? "" : change < 0 ? ".good" : ".bad";
  return html(`span${tone}`, (change < 0 ? "\u2212" : "+") + percent(Math.abs(change)));
}

function podiumRow(result, most) {
  if (result.failure) return [[nameOf(result), html("p.bad", result.failure)], "", "failed", ""];
  const peak = spreadOf(result, "peak_rss_bytes");
  const style = peak && {
    left: `${(100 * peak.min) / most}%`,
    width: `${(100 * (peak.max - peak.min)) / most}%`,
  };
  return [
    [nameOf(result), result.remark && note(result.remark)],
    peak ? meter(peak.median / most, paintOf(result), html("span.range", { style })) : "",
    html("b", peak ? mark + bytes(peak.median) : UNKNOWN),
    changeCell(result),
  ];
}

function podiumSection() {
  const most = largest(ranked.map((result) => spreadOf(result, "peak_rss_bytes").max));
  const runs = largest(ranked.map((result) => result.runs));
  const recorded = data.recorded?.peak_rss_bytes;
  const section = card(
    predicted ? "Predicted peak RSS" : "Peak RSS",
    null,
    table(
      ["allocator", "", "peak RSS", "change"],
      results.map((result) => podiumRow(result, most)),
    ),
    runs > 1 && note(`Medians of ${runs} runs. Each line spans the lowest and the highest.`),
    present(recorded) && note(`The recorded run peaked at ${bytes(recorded)}.`),
  );
  section.classList.add("podium");
  return section;
}

const pointsOf = ({ timeline }) => timeline.map((point) => [point.time_ns, point.rss_bytes]);

// The axes are those of all the results, so that switching one off moves no other.
function historyChart(width, results, shown) {
  const all = results.flatMap(pointsOf);
  const across = linearAxis("time", 0, largest(all.map(([time]) => time)), width / 100);
  const up = heightAxis("bytes", largest(all.map(([, rss]) => rss)));
  const chart = plot("RSS over time", width, 320, across, up);
  const rssAt = (time, points) =>
    time > points.at(-1)[0] ? null : nearest(points, ([at]) => at - time)[1];
  const describe = (time) => [
    moment(time, across.to / 200),
    shown.map((result) => {
      const rss = rssAt(time, pointsOf(result));
      return [nameOf(result), present(rss) ? mark + bytes(rss) : "ended"];
    }),
  ];
  chart.add(
    shown.map((result) => chart.line(pointsOf(result), paintOf(result))),
    withTooltip(svg("rect.target", chart.whole()), (event) => describe(chart.pointer(event).value)),
  );
  const times = range(0, KEY_STEPS + 1).map((i) => (across.to * i) / KEY_STEPS);
  return withKeys(chart, times, (time) => [
    time,
    largest(shown.map((result) => rssAt(time, pointsOf(result)))),
    describe(time),
  ]);
}

function historySection() {
  const drawn = ranked.filter(({ timeline }) => timeline.length > 1);
  if (drawn.length === 0) return null;
  const hidden = new Set();
  const shown = () => drawn.filter((result) => !hidden.has(result));
  const chart = responsive("div.chart", (width) => historyChart(width, drawn, shown()));
  const switchFor = (result) => {
    const onclick = ({ currentTarget: button }) => {
      if (!hidden.delete(result)) hidden.add(result);
      button.setAttribute("aria-pressed", !hidden.has(result));
      chart.redraw();
    };
    return html("button.switch", { onclick, "aria-pressed": "true" }, nameOf(result));
  };
  const hint = html("span.hint", "switch a curve off to see what it covers");
  return card("RSS over time", null, chart, legend(...drawn.map(switchFor), hint));
}

function figuresSection() {
  if (ranked.length === 0) return null;
  const columns = data.columns.filter(({ name }) => ranked.some((row) => spreadOf(row, name)));
  const cell = (entry, format) =>
    entry
      ? html(
          "span",
          { title: `${format(entry.min)} to ${format(entry.max)}` },
          format(entry.median),
        )
      : html("span.empty", UNKNOWN);
  return card(
    "All figures",
    null,
    table(
      ["allocator", ...columns.map(({ heading }) => heading)],
      ranked.map((result) => [
        nameOf(result),
        ...columns.map(({ name, unit }) => cell(spreadOf(result, name), FORMATS[unit])),
      ]),
    ),
  );
}

function notesSection() {
  return data.notes.length > 0
    ? card(
        "Keep in mind",
        null,
        data.notes.map((text) => note(text)),
      )
    : null;
}

showSections([
  ["verdict", "Verdict", verdictSection],
  ["podium", "Peak RSS", podiumSection],
  ["history", "Over time", historySection],
  ["figures", "Figures", figuresSection],
  ["notes", "Notes", notesSection],
]);
