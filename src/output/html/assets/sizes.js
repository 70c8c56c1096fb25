// The size classes, from the exact counters.

const SIZE_MEASURES = isTraced
  ? [
      { title: "Blocks", field: "allocations", kind: "count" },
      { title: "Bytes", field: "usable_bytes", kind: "bytes" },
      { title: "Still allocated", field: "live_bytes", kind: "bytes" },
    ]
  : [
      { title: "Live blocks", field: "live_blocks", kind: "count" },
      { title: "Their bytes", field: "live_bytes", kind: "bytes" },
    ];

const isUsed = (entry) => entry.allocations || entry.live_bytes;

function describeSizeClass({ usable_bytes: usable, ...entry }) {
  const title = limitOf(entry.max_bytes)
    ? `${count(entry.min_bytes)} to ${count(entry.max_bytes)} bytes`
    : `${bytes(entry.min_bytes)} or more`;
  const ever = [
    ["ever allocated", `${plural(entry.allocations, "block")}, ${bytes(usable)}`],
    ["rounding", usable > 0 && `${percent(1 - entry.requested_bytes / usable)} of that`],
  ];
  return [
    title,
    [
      ...(isTraced ? ever : []),
      ["still allocated", `${plural(entry.live_blocks, "block")}, ${bytes(entry.live_bytes)}`],
    ],
  ];
}

function sizesChart(width, { field, kind }) {
  const limits = data.bucket_max_bytes.size_classes;
  const classes = limits.map(
    (limit) => data.size_classes.find((entry) => entry.max_bytes === limit) ?? {},
  );
  const used = range(0, classes.length).filter((i) => isUsed(classes[i]));
  const [from, to] = [
    Math.max(used[0] - 2, 0),
    Math.min(Math.max(used.at(-1) + 3, used[0] + 12), classes.length),
  ];
  // Every fourth class ends at a power of two.
  const across = bandAxis(
    from,
    to,
    width / 70,
    (i) => (limitOf(limits[i]) ? bytes(limits[i]) : "more"),
    0.5,
    4,
  );
  const up = heightAxis(kind, largest(classes.map((entry) => entry[field])));
  const chart = plot("Size classes", width, 300, across, up);
  chart.add(
    used.map((i) => [
      classes[i][field] > 0 &&
        svg("rect.bar", {
          ...chart.box(i, i + 1, 0, Math.max(classes[i][field], up.to / 250), 1.5),
          fill: colour("live"),
        }),
      withTooltip(svg("rect.target.lit", chart.box(i, i + 1, 0, up.to)), () =>
        describeSizeClass(classes[i]),
      ),
    ]),
  );
  return withKeys(chart, used, (i) => [i + 0.5, classes[i][field], describeSizeClass(classes[i])]);
}

function sizesCard() {
  const title = "Size classes";
  if (!data.size_classes)
    return card(
      title,
      null,
      note("Not observed: the program's allocations do not pass through the shim."),
    );
  if (!data.size_classes.some(isUsed)) return card(title, null, note("Nothing was allocated."));
  let measure;
  const chart = responsive("div.chart", (width) => sizesChart(width, measure));
  const measures = choice(
    SIZE_MEASURES.map(({ title }) => title),
    (index) => {
      measure = SIZE_MEASURES[index];
      chart.redraw();
    },
    1,
  );
  return card(
    title,
    measures,
    chart,
    note(`${isTraced ? "Exact, for the whole run" : "As of now"}, by each block's usable size.`),
  );
}
