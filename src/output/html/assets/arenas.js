// glibc's arenas at the peak: what each has in use, and what it keeps besides.

function describeArena(arena) {
  return [
    arena.index ? `Arena ${arena.index}` : "The main arena",
    [
      ["resident", withMargin(figureOf(arena, "resident_bytes"))],
      ["in use", withMargin(figureOf(arena, "live_bytes"))],
      ["free", withMargin(figureOf(arena, "free_bytes"))],
      ["most ever in use", withMargin(figureOf(arena, "peak_live_bytes"))],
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
      const [live, peak] = [Math.min(arena.live_bytes ?? 0, resident), arena.peak_live_bytes ?? 0];
      return [
        svg("rect.bar", { ...chart.box(from, to, 0, live), fill: colour("live") }),
        svg("rect", { ...chart.box(from, to, live, resident), fill: colour("retained") }),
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
  return chart.node;
}

function arenasSection() {
  if (data.arenas.length === 0 || data.arenas_are_heaps) return null;
  const key = legend(
    [swatch(colour("live")), "in use"],
    [swatch(colour("retained")), "free, still resident"],
    isTraced ? [html("span.swatch.line"), "most ever in use"] : null,
  );
  const surveyed = data.arenas.some((arena) => present(arena.resident_bytes));
  return card(
    "Arenas",
    key,
    responsive("div.chart", arenasChart),
    note(
      surveyed
        ? `${isTraced ? "At peak RSS. " : ""}What one arena frees, no other can reuse.`
        : "What is resident in each was not observed.",
    ),
  );
}
