// The answer, the findings behind it, and what was traced.

const isTraced = data.traced !== false;
const isOfThePresent = data.process.state === "running" && !data.window.narrowed;

// "saves ~380 MiB now, up to 20 MiB at the peak", or nothing.
function savingsOf(cure) {
  const amount = (pair) => (hasMargin(pair) && pair[0] < pair[1] ? "little" : figure(pair));
  const parts = [
    ["saves_now_bytes", isOfThePresent ? "now" : "at the end"],
    ["saves_at_peak_bytes", "at the peak"],
  ]
    .filter(([field]) => present(cure[field]))
    .map(([field, when]) => `${amount([cure[field], cure[`${field}_error`]])} ${when}`);
  return parts.length > 0 ? `saves ${parts.join(", ")}` : "";
}

function firstCureTile() {
  const [cure] = data.cures;
  if (data.health !== "problem" || !cure || cure.kind === "avoid") return null;
  const gain = savingsOf(cure) && `: it ${savingsOf(cure)}`;
  return html(
    "a.tile.first-cure",
    { href: "#cures" },
    note(`Try first${gain}`),
    html("code", cure.setting),
  );
}

function verdictSection() {
  const judged = (field) => figureCell(figureOf(judgedLedger, field));
  return answerSection(
    tile("RSS", judged("rss_bytes")),
    tile([swatch(colour("live")), "In use"], judged("in_use_bytes")),
    tile([swatch(colour("retained")), "Freed, still resident"], judged("held_bytes")),
    firstCureTile() ??
      (isTraced
        ? tile("Allocations", count(data.totals.allocations))
        : tile("Live blocks", count(data.totals.live_blocks))),
  );
}

const isForPasting = (kind, setting) =>
  kind === "environment" || (kind === "action" && /^(malltrace|SELECT) /.test(setting));

function cureBox({ kind, setting, note: text, ...cure }) {
  return html(
    `div.cure.${kind}`,
    html(
      "div.controls",
      html("code", kind === "avoid" && "Avoid: ", setting),
      html("span.note", savingsOf(cure)),
      isForPasting(kind, setting) && copyButton(setting),
    ),
    note(text),
  );
}

function recipeBox({ file, lines, then }) {
  const text = lines.join("\n");
  return html(
    "div.cure",
    html("div.controls", note(file ? `Add to ${file}:` : "Start it with:"), copyButton(text)),
    lines.map((line) => html("div.code", line)),
    then && [note("Then run:"), html("div.code", then)],
  );
}

function curesSection() {
  if (data.cures.length === 0) return null;
  return card(
    "What to do",
    null,
    html("div.flow", data.cures.map(cureBox)),
    data.restart &&
      html(
        "div.finding.flow",
        html("h3", `To restart with ${data.restart.setting}${isTraced ? ", and go on tracing" : ""}`),
        data.restart.recipes.map(recipeBox),
      ),
  );
}

function findingBox(finding, index) {
  const atStake = figureOf(finding, "bytes_at_stake");
  const stakes = [
    valueOf(atStake) > 0 && withMargin(atStake),
    present(finding.ns_at_stake) && `${duration(finding.ns_at_stake)} of CPU time`,
  ].filter(Boolean);
  const evidence = (text) =>
    text.startsWith(" ") ? html("p.listed.code", text.trim()) : html("p", text);
  return html(
    "article.finding",
    html(
      "div.title",
      html("h3", `${index + 1}. ${finding.id} (${finding.severity})`),
      stakes.length > 0 &&
        html(`span.stake.${finding.severity}-level`, `${stakes.join(", ")} at stake`),
    ),
    html("div.flow", html("p.summary", finding.summary), finding.evidence_lines.map(evidence)),
  );
}

function findingsSection() {
  const findings = data.findings ?? [];
  const checks = Object.entries(data.checked);
  return card(
    findings.length === 0 ? "No findings" : data.health === "healthy" ? "Notes" : "Why",
    null,
    findings.map(findingBox),
    checks.length > 0 &&
      html("div.finding.flow", html("h3.good", "Checked"), definitions(checks)),
    data.caveats.length > 0 &&
      html(
        "div.finding.flow",
        html("h3", "Keep in mind"),
        data.caveats.map((text) => note(text)),
      ),
  );
}

function processSection() {
  const { process, backend, totals } = data;
  const lines = (texts) => texts.map((text) => html("div.code", text));
  const module = ({ path, symbols }) =>
    html("div", html("code", path), " ", html("span.note", symbols));
  return card(
    isTraced ? "What was traced" : "The process",
    null,
    definitions([
      ["Command", lines([process.arguments?.join(" ") || process.executable])],
      ["Host", process.host],
      [
        "Started",
        `${new Date(process.start_unix_ns / 1e6).toISOString().slice(0, 19).replace("T", " ")} UTC`,
      ],
      ["Allocator", [backend.name, " ", html("code.note", backend.path)]],
      ["Settings", lines(process.settings)],
      [
        "Sampling",
        totals.sample_bytes
          ? `one block in every ${bytes(totals.sample_bytes)} allocated, on average`
          : isTraced
            ? "off"
            : null,
      ],
      ["Threads", process.thread_names.join(", ")],
      ["Modules", data.modules.map(module)],
    ]),
  );
}
