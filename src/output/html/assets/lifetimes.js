// The heat map of blocks by size and by the age that they reached.

function bucketText(limits, i, format) {
  if (i === 0) return `up to ${format(limits[0])}`;
  return present(limits[i])
    ? `${format(limits[i - 1])} to ${format(limits[i])}`
    : `over ${format(limits[i - 1])}`;
}

const sizes = data.bucket_max_bytes.lifetimes_by_size.map(limitOf);
const ages = (data.lifetimes ?? []).map((bucket) => limitOf(bucket.max_ns));

function describeCell({ group, bucket, freed, live }) {
  const blocks = (number) =>
    number > 0 && (data.lifetimes_exact ? "" : "~") + plural(number, "block");
  return [
    `${bucketText(sizes, group, bytes)}, aged ${bucketText(ages, bucket, duration)}`,
    [
      ["freed", blocks(freed)],
      ["still allocated", blocks(live)],
    ],
  ];
}

const heatCells = () =>
  data.lifetimes_by_size
    .map(({ max_bytes: size, max_ns: age, blocks: freed, still_live_blocks: live }) => ({
      group: sizes.indexOf(limitOf(size)),
      bucket: ages.indexOf(limitOf(age)),
      freed,
      live,
      blocks: freed + live,
    }))
    .filter(({ blocks }) => blocks > 0)
    .sort((a, b) => a.group - b.group);

function heatMap(width, cells) {
  const extent = (field, least, most) => {
    const values = cells.map((cell) => cell[field]);
    const from = Math.max(Math.min(...values, most - least), 0);
    return [from, Math.max(largest(values) + 1, from + least)];
  };
  // Labels sit on the edges between buckets.
  const edge = (limits, format) => (i) => (present(limits[i]) ? format(limits[i]) : "");
  const across = bandAxis(...extent("bucket", 8, ages.length), width / 60, edge(ages, duration), 1);
  const up = bandAxis(...extent("group", 8, sizes.length), 11, edge(sizes, bytes), 1);
  const chart = plot("Blocks by size and lifetime", width, 300, across, up);
  const hottest = Math.log1p(largest(cells.map(({ blocks }) => blocks)));
  chart.add(
    cells.map(({ group, bucket, freed, live, blocks }) =>
      withTooltip(
        svg("rect.cell", {
          ...chart.box(bucket, bucket + 1, group + 0.04, group + 0.96, 1),
          rx: 2,
          fill: colour(live > blocks / 2 ? "live" : "fragmented"),
          "fill-opacity": 0.18 + 0.82 * (Math.log1p(blocks) / hottest) ** 1.5,
        }),
        () => describeCell({ group, bucket, freed, live }),
      ),
    ),
  );
  return withKeys(chart, cells, (cell) => [cell.bucket + 0.5, cell.group + 0.5, describeCell(cell)]);
}

function lifetimesCard() {
  const title = "Size by lifetime";
  const cells = data.lifetimes ? heatCells() : [];
  if (cells.length === 0) return card(title, null, note("Not observed: no block was sampled."));
  const key = legend(
    [swatch(colour("fragmented")), "freed at that age"],
    [swatch(colour("live")), "mostly still allocated"],
  );
  const most = count(largest(cells.map(({ blocks }) => blocks)));
  const source = data.lifetimes_exact ? "Exact." : "Estimated from samples.";
  return card(
    title,
    key,
    responsive("div.chart", (width) => heatMap(width, cells)),
    note(`${source} Shades are logarithmic, up to ${most} blocks.`),
  );
}
