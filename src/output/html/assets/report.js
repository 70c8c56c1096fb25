showSections([
  ["verdict", "Verdict", verdictSection],
  ["ledger", "RSS", ledgerSection],
  ["findings", "Findings", findingsSection],
  ["cures", "What to do", curesSection],
  ["callers", "Callers", callersSection],
  ["blocks", "Sizes and lifetimes", () => html("div.split.cards", sizesCard(), lifetimesCard())],
  ["arenas", "Arenas", arenasSection],
  ["kernel", "Kernel", kernelSection],
  ["flame", "Flame graph", flameSection],
  ["process", "Process", processSection],
]);
