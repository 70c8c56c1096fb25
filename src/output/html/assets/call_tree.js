// The sites' stacks, merged into a tree by function.

function frameAt(index) {
  const pairs = Object.entries(data.shared[index]).map(([field, at]) => [field, data.shared[at]]);
  const { function: name, ...frame } = Object.fromEntries(pairs);
  return { ...frame, name, key: `${name ?? frame.label}\n${frame.module}` };
}

// Each is a site of the report, with its frames written out, innermost first.
function listSites() {
  const known = [];
  const remark = (label) => ({ label, key: label });
  const sites = data.sites.map((site) => {
    const frames = site.frames.map((index) => (known[index] ??= frameAt(index)));
    if (frames.length === 0) frames.push(remark("(no stack)"));
    else if (site.cut_short) frames.push(remark("(outer frames not recorded)"));
    return { ...site, frames };
  });
  const smaller = data.smaller_sites;
  if (smaller.count)
    sites.push({ ...smaller, frames: [remark(`(${plural(smaller.count, "smaller stack")})`)] });
  return sites;
}

function buildCallTree(sites, measure, fromAllocator) {
  const newNode = (frame, parent) => ({
    frame,
    parent,
    value: 0,
    variance: 0,
    lines: new Set(),
    children: new Map(),
  });
  const root = newNode({ label: "all", key: "" }, null);
  for (const { frames, ...site } of sites) {
    const [value, error] = figureOf(site, measure.field) ?? [0, 0];
    if (!(value > 0)) continue;
    let node = root;
    for (const frame of [null, ...(fromAllocator ? frames : [...frames].reverse())]) {
      if (frame && !node.children.has(frame.key))
        node.children.set(frame.key, newNode(frame, node));
      if (frame) node = node.children.get(frame.key);
      if (frame?.line) node.lines.add(frame.line);
      node.value += value;
      node.variance += error * error;
    }
  }
  return root;
}

// The outermost frames that match, from `node` down: a stack counts once, however many of its do.
function matchingNodes(node, matches) {
  return node.parent && matches(node.frame)
    ? [node]
    : [...node.children.values()].flatMap((child) => matchingNodes(child, matches));
}

const bytesOf = (nodes) => [
  sum(nodes.map((node) => node.value)),
  Math.sqrt(sum(nodes.map((node) => node.variance))),
];
