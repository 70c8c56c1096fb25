// The functions that hold the memory, with the allocator's wrappers skipped.

const FIRST_CALLERS = 8;

function callerRow(caller, most) {
  const { name: label, through, freed_by_another_thread_share: freedElsewhere } = caller;
  const [least, greatest] = [caller.min_requested_bytes, caller.max_requested_bytes];
  const cell = (field) => figureCell(figureOf(caller, field));
  const search = () => document.dispatchEvent(new CustomEvent("find-frame", { detail: label }));
  // A survey keeps only its largest sites, so a 0 here says nothing.
  const atPeak = caller.bytes_at_rss_peak
    ? cell("bytes_at_rss_peak")
    : html("span.empty", { title: "not among the largest then" }, "\u2013");
  return [
    [
      html("button.link.code", { onclick: search, title: "Find in the flame graph" }, label),
      through && html("span.note", ` through ${through}`),
    ],
    meter(caller.bytes_at_rss_peak / most, colour("live")),
    atPeak,
    cell("peak_live_bytes"),
    cell("live_bytes"),
    cell("allocated_bytes"),
    bytes(least) === bytes(greatest) ? bytes(least) : `${bytes(least)} \u2013 ${bytes(greatest)}`,
    present(freedElsewhere) ? percent(freedElsewhere) : "",
  ];
}

function callersSection() {
  if (!data.callers?.length) return null;
  const headings = [
    "function",
    "",
    "at peak RSS",
    "own peaks",
    "still allocated",
    "ever allocated",
    "block size",
    "freed by another thread",
  ];
  const most = largest(data.callers.map((caller) => caller.bytes_at_rss_peak));
  const body = html("div");
  const show = (limit) =>
    fill(
      body,
      table(
        headings,
        data.callers.slice(0, limit).map((caller) => callerRow(caller, most)),
      ),
    );
  show(FIRST_CALLERS);
  const limits = [FIRST_CALLERS, data.callers.length];
  const lengths =
    limits[1] > limits[0] &&
    choice(
      limits.map((limit) => `Top ${limit}`),
      (index) => show(limits[index]),
    );
  return card("Who allocated it", lengths, body, note("Allocated bytes, touched or not, so they can exceed RSS."));
}
