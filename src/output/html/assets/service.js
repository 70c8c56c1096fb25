// The page of a whole service: the answer, its processes, and their findings.

const { service, memory_limit: limit } = data;

function serviceSection() {
  return answerSection(
    tile("In all (PSS)", bytes(service.pss_bytes)),
    tile("Shared, counted once", bytes(service.shared_bytes)),
    tile("Private", bytes(service.private_bytes)),
    limit && tile(`Left of the limit of ${bytes(limit.limit_bytes)}`, bytes(limit.room_bytes)),
  );
}

function processesSection() {
  const most = largest(service.processes.map((process) => process.private_bytes ?? 0));
  const row = (process) => [
    [html("code", process.title), " ", html("span.note", process.trace ? "" : "not traced")],
    String(process.pid),
    bytes(process.private_bytes),
    meter(process.private_bytes / most, colour("live")),
    bytes(process.rss_bytes),
    process.state,
    process.findings
      .filter(({ severity }) => severity !== "note")
      .map(({ id }) => html("div.bad", id)),
  ];
  const headings = ["Process", "Pid", "Private", "", "RSS", "State", "Warnings"];
  return card("Processes", null, table(headings, service.processes.map(row)));
}

function mergedBox(finding, index) {
  const cures = finding.severity === "note" ? [] : finding.cures.slice(0, 1);
  return html(
    "article.finding.flow",
    html("h3", `${index + 1}. ${finding.id} (${finding.severity})`),
    html("p.summary", finding.summary),
    finding.evidence_lines.map((text) => html("p", text)),
    finding.pids.length > 0 && note(`In ${finding.pids.length > 1 ? "pids" : "pid"} ${finding.pids.join(", ")}`),
    cures.map((cure) => html("div.cure", html("code", cure.setting), note(cure.note))),
  );
}

function mergedSection() {
  return card(
    data.health === "problem" ? "Why, and what to do" : "Notes",
    null,
    data.findings.map(mergedBox),
    html("div.finding.flow", data.caveats.map((text) => note(text))),
  );
}

showSections([
  ["verdict", null, serviceSection],
  ["findings", "Findings", mergedSection],
  ["processes", "Processes", processesSection],
]);
