// Kernel memory calls, and the length of each release against its number. A range that is advised
// over and over, longer each time, shows as a ramp.

const isRepeat = (point) => point.readvised_bytes > point.bytes / 2;

function describeRelease(point) {
  return [
    `Call ${count(point.number)}, at ${duration(point.time_ns)}`,
    [
      ["length", bytes(point.bytes)],
      ["advised again", bytes(point.readvised_bytes)],
    ],
  ];
}

function releasesChart(width) {
  const points = data.kernel.series;
  const numbers = points.map(({ number }) => number);
  const pad = Math.max((numbers.at(-1) - numbers[0]) / 100, 0.5);
  const across = linearAxis("count", numbers[0] - pad, numbers.at(-1) + pad, width / 80);
  const up = heightAxis("bytes", largest(points.map((point) => point.bytes)));
  const chart = plot("Advised length against call number", width, 260, across, up);
  const dots = (chosen, name) =>
    svg("path.dots", {
      d: chosen
        .map((at) => `M${chart.x(at.number).toFixed(1)} ${chart.y(at.bytes).toFixed(1)}h0`)
        .join(""),
      stroke: colour(name),
      "stroke-width": points.length > 300 ? 3 : 6,
      "stroke-linecap": "round",
    });
  chart.node.append(
    dots(
      points.filter((point) => !isRepeat(point)),
      "live",
    ),
    dots(points.filter(isRepeat), "fragmented"),
  );
  chart.node.append(
    withTooltip(svg("rect.target", chart.whole()), (event) => {
      const { px, py } = chart.pointer(event);
      const point = nearest(points, (at) =>
        Math.hypot(chart.x(at.number) - px, chart.y(at.bytes) - py),
      );
      return describeRelease(point);
    }),
  );
  return withKeys(chart, points, (point) => [point.number, point.bytes, describeRelease(point)]);
}

// Each kind of call that was made, with madvise's followed by its parts.
function listCalls({ kernel, madvise }) {
  if (!kernel.by_call) return [{ ...madvise, name: "madvise" }];
  const named = (calls) => Object.entries(calls).map(([name, entry]) => ({ ...entry, name }));
  const parts = named(madvise.by_advice).map((entry) => ({ ...entry, is_part: true }));
  return named(kernel.by_call)
    .flatMap((entry) => (entry.name === "madvise" ? [entry, ...parts] : entry))
    .filter(({ calls }) => calls > 0);
}

const byAllocator = (places) =>
  sum(places.filter(({ origin }) => origin === "allocator").map(({ calls }) => calls));

function callsTable(calls) {
  return table(
    ["call", "calls", "by the allocator", "bytes", "wall time"],
    calls.map((entry) => [
      html(entry.is_part ? "code.part" : "code", entry.name),
      count(entry.calls),
      entry.places ? count(byAllocator(entry.places)) : "",
      bytes(entry.bytes),
      duration(entry.ns),
    ]),
  );
}

function kernelSection() {
  const { kernel, madvise } = data;
  const title = "Kernel calls";
  if (kernel.not_observed) return card(title, null, note(`Not observed: ${kernel.not_observed}.`));
  const releases =
    kernel.series.length === 0
      ? note("No page was given back with madvise.")
      : [
          html("h3", "Advised length against call number"),
          responsive("div.chart", releasesChart),
          legend(
            [swatch(colour("live")), "mostly new or used pages"],
            [swatch(colour("fragmented")), "mostly pages already given back"],
          ),
        ];
  const mark = kernel.releases?.estimated_bytes && present(madvise.readvised_bytes) ? "~" : "";
  const calls = listCalls(data);
  return card(
    title,
    null,
    html(
      "div.tiles",
      tile("Share of CPU time, at most", percent(kernel.cpu_share)),
      tile("Advised", bytes(madvise.bytes)),
      tile("Advised again, unused since", mark + bytes(madvise.readvised_bytes)),
      tile("Faulted straight back in", bytes(kernel.refaulted_bytes)),
    ),
    html(
      "div.split",
      calls.length > 0 ? callsTable(calls) : note("There were none."),
      html("div.flow", releases),
    ),
    kernel.caveat && note(kernel.caveat),
  );
}
