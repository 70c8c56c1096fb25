// The C++ types that own the blocks of an untraced process.

function typesSection() {
  if (!data.types?.length) return null;
  const most = largest(data.types.map((type) => type.bytes));
  const row = (type) => [
    html("code", type.name),
    meter(type.bytes / most, colour("live")),
    bytes(type.bytes),
    count(type.objects),
    bytes(type.own_bytes),
  ];
  return card(
    "What fills it",
    null,
    table(["type", "", "reached", "objects", "their own"], data.types.map(row)),
    note("A block counts with the object from which the fewest pointers lead to it."),
  );
}
