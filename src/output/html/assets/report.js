showSections([
  ["verdict", "Verdict", verdictSection],
  ["ledger", "RSS", ledgerSection],
  ["findings", "Findings", findingsSection],
  ["cures", "What to do", curesSection],
  ["callers", "Callers", callersSection],
  ["types", "Types", typesSection],
  isTraced
    ? ["blocks", "Sizes and lifetimes", () => html("div.split.cards", sizesCard(), lifetimesCard())]
    : ["blocks", "Sizes", sizesCard],
  ["arenas", "Arenas", arenasSection],
  ["kernel", "Kernel", () => (isTraced ? kernelSection() : null)],
  ["flame", "Flame graph", () => (isTraced ? flameSection() : null)],
  ["process", "Process", processSection],
]);
