// glibc's arenas at the peak: what each has in use, and what it keeps besides.

function describeArena(arena) {
  return [
    arena.index ? `Arena ${arena.index}` : "The main arena",
    [
      ["resident", withMargin(figureOf(arena, "resident_bytes"))],
      ["in use", withMargin(figureOf(arena, "used_bytes"))],
      ["free", withMargin(figureOf(arena, "free_bytes"))],
      ["most ever allocated", isTraced && withMargin(figureOf(arena, "peak_live_bytes"))],
      [
        "threads",
        `${count(arena.threads)}${arena.thread_names ? `; lately ${arena.thread_names}` : ""}`,
      ],
    ],
  ];
}

function arenasChart(width) {
  const { arenas } = data;
  const columns = Math.max(arenas.length, 8);
  const name = (i) => (i < arenas.length ? String(arenas[i].index || "main") : "");
  const up = heightAxis(
    "bytes",
    largest(arenas.flatMap((arena) => [arena.resident_bytes ?? 0, arena.peak_live_bytes ?? 0])),
  );
  const chart = plot("Arenas", width, 220, bandAxis(0, columns, width / 34, name, 0.5), up);
  chart.add(
    arenas.map((arena, i) => {
      const [from, to, resident] = [i + 0.14, i + 0.86, arena.resident_bytes ?? 0];
      const [live, peak] = [arena.used_bytes ?? 0, arena.peak_live_bytes ?? 0];
      const [used, free] = [figureOf(arena, "used_bytes"), figureOf(arena, "free_bytes")];
      return [
        svg("rect.bar", { ...chart.box(from, to, 0, live), fill: colour("live") }),
        svg(free && isBound(free) ? "rect.bound" : "rect", {
          ...chart.box(from, to, live, resident),
          fill: colour(free ? "retained" : "line"),
        }),
        hasMargin(used) &&
          chart.line(
            [Math.max(live - used[1], 0), Math.min(live + used[1], resident)].map((y) => [i + 0.5, y]),
            colour("ink"),
            ".whisker",
          ),
        isTraced &&
          chart.line(
            [
              [from, peak],
              [to, peak],
            ],
            colour("ink"),
          ),
        withTooltip(svg("rect.target.lit", chart.box(i, i + 1, 0, up.to)), () =>
          describeArena(arena),
        ),
      ];
    }),
  );
  return withKeys(chart, range(0, arenas.length), (i) => [
    i + 0.5,
    arenas[i].resident_bytes ?? 0,
    describeArena(arenas[i]),
  ]);
}

function arenasSection() {
  if (data.arenas.length === 0 || data.arenas_are_heaps) return null;
  const key = legend(
    [swatch(colour("live")), "in use"],
    [swatch(colour("retained")), "free, still resident"],
    isTraced ? [html("span.swatch.line"), "most ever allocated"] : null,
    data.arenas.some((arena) => hasMargin(figureOf(arena, "used_bytes"))) && [
      html("span.swatch.whisker"),
      "margin of the split",
    ],
  );
  const surveyed = data.arenas.some((arena) => present(arena.resident_bytes));
  return card(
    "Arenas",
    key,
    responsive("div.chart", arenasChart),
    note(
      surveyed
        ? `${isTraced ? "At peak RSS, split by samples. " : ""}What one arena frees, no other can reuse.`
        : "What is resident in each was not observed.",
    ),
  );
}
