// The answer, the findings behind it, and what was traced.

function firstCureTile() {
  const first = data.health === "problem" ? data.findings[0] : null;
  const cure = first?.cures.find(({ kind }) => kind !== "avoid");
  if (!cure) return null;
  const gain = present(cure.bytes) ? `: it addresses ${figure(figureOf(cure, "bytes"))}` : "";
  return html(
    "a.tile.first-cure",
    { href: "#findings" },
    note(`Try first${gain}`),
    html("code", cure.setting),
  );
}

function verdictSection() {
  const judged = (field) => figure(figureOf(judgedLedger, field));
  const [answer, ...more] = data.verdict;
  return html(
    "section",
    html("p.headline", data.headline),
    html("h1", answer),
    html("p.lead", more.join(" ")),
    html(
      "div.tiles",
      tile("RSS", judged("rss_bytes")),
      tile([swatch(colour("live")), "In use, in the heap"], judged("used_bytes")),
      tile([swatch(colour("retained")), "Freed, still resident"], judged("held_bytes")),
      firstCureTile() ?? tile("Allocations", count(data.totals.allocations)),
    ),
  );
}

function copyButton(text) {
  const button = html(
    "button",
    {
      onclick: () => navigator.clipboard.writeText(text).then(() => fill(button, "Copied")),
    },
    "Copy",
  );
  return navigator.clipboard && button;
}

function cureBox({ kind, setting, note: text, ...cure }) {
  const gain = figureOf(cure, "bytes");
  return html(
    `div.cure.${kind}`,
    html(
      "div.controls",
      html("code", kind === "avoid" && "Avoid: ", setting),
      gain && html("span.note", { title: withMargin(gain) }, figure(gain)),
      kind === "environment" && copyButton(setting),
    ),
    note(text),
  );
}

function findingBox(finding, index) {
  const atStake = figureOf(finding, "bytes_at_stake");
  const stakes = [
    valueOf(atStake) > 0 && figure(atStake),
    present(finding.ns_at_stake) && `${duration(finding.ns_at_stake)} of CPU time`,
  ].filter(Boolean);
  const callsForAction = data.health !== "healthy" && !finding.over;
  const evidence = (text) =>
    text.startsWith(" ") ? html("p.listed.code", text.trim()) : html("p", text);
  return html(
    "article.finding",
    html(
      "div.title",
      html("h3", `${index + 1}. ${finding.id} (${finding.severity})`),
      stakes.length > 0 &&
        html("span.stake", { title: withMargin(atStake) }, `${stakes.join(", ")} at stake`),
    ),
    html(
      "div.split",
      html("div.flow", html("p.summary", finding.summary), finding.evidence_lines.map(evidence)),
      html("div.flow", callsForAction && finding.cures.map(cureBox)),
    ),
  );
}

function findingsSection() {
  const found = data.findings.length > 0;
  const checks = Object.entries(data.checked);
  return card(
    !found ? "No findings" : data.health === "healthy" ? "Notes" : "Why, and what to do",
    null,
    data.findings.map(findingBox),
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
    "What was traced",
    null,
    definitions([
      ["Command", lines([process.arguments.join(" ") || process.executable])],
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
          : "off",
      ],
      ["Threads", process.thread_names.join(", ")],
      ["Modules", data.modules.map(module)],
    ]),
  );
}
