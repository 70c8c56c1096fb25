// The flame graph, hanging from its root. A click zooms in; a search paints what it finds.

const FRAME_HEIGHT = 20;
const MODULE_HUES = [28, 210, 150, 48, 265, 185, 5, 95];
const FLAME_MEASURES = [
  {
    field: "peak_live_bytes",
    title: "Own peaks",
    meaning: "The most that each stack ever had in use. The peaks need not have come together.",
  },
  {
    field: "bytes_at_rss_peak",
    title: "At peak RSS",
    meaning: "In use when RSS was highest. Only the largest stacks of that moment are recorded.",
  },
  { field: "live_bytes", title: "Still in use", meaning: "In use when the trace ends." },
  {
    field: "allocated_bytes",
    title: "Allocated",
    meaning: "All that was allocated, freed since or not.",
  },
];

function describeFrame(node, root) {
  const { label, name, file, module } = node.frame;
  const lines = [...node.lines]
    .sort((a, b) => a - b)
    .slice(0, 8)
    .join(", ");
  return [
    label,
    [
      [
        "bytes",
        `${withMargin([node.value, Math.sqrt(node.variance)])}, ${percent(node.value / root.value)} of all`,
      ],
      ["function", name !== label && name && html("code", name)],
      ["source", file && html("code", lines ? `${file}:${lines}` : file)],
      ["module", module && html("code", module)],
    ],
  ];
}

// Gives [node, depth, left, width], the last two as shares, for all that are wide enough to see.
function layOutFlames(focus, narrowest) {
  const above = [];
  for (let node = focus.parent; node; node = node.parent) above.unshift(node);
  const placed = above.map((node, depth) => [node, depth, 0, 1]);
  const place = (node, depth, left) => {
    const width = node.value / focus.value;
    if (width < narrowest) return;
    placed.push([node, depth, left, width]);
    for (const child of [...node.children.values()].sort((a, b) => b.value - a.value)) {
      place(child, depth + 1, left);
      left += child.value / focus.value;
    }
  };
  place(focus, above.length, 0);
  return { placed, above };
}

// The end of a qualified name says the most, so a narrow frame loses its scopes first.
function fitted(label, pixels) {
  const parts = label.split("::");
  while (parts.length > 1 && parts.join("::").length * CHARACTER_WIDTH > pixels - 8) parts.shift();
  return parts.join("::");
}

function drawFlames(pixels, { root, focus, matches, hueOf, zoom }) {
  if (!root.value) return note("No stack has any bytes by this measure.");
  const { placed, above } = layOutFlames(focus, 2 / pixels);
  const frames = placed.map(([node, depth, left, width]) => {
    const { label, name, module } = node.frame;
    const kinds = [
      !name && ".unnamed",
      above.includes(node) && ".above",
      node.parent && matches(node.frame) && ".match",
    ];
    const style = {
      top: `${depth * FRAME_HEIGHT}px`,
      left: `${100 * left}%`,
      width: `${100 * width}%`,
      "--hue": hueOf(module),
    };
    const text =
      node === root
        ? `all: ${figure([node.value, Math.sqrt(node.variance)])}`
        : fitted(label, width * pixels);
    const roomy = width * pixels > 30;
    const frame = html(
      `button.frame${kinds.filter(Boolean).join("")}`,
      { style, "aria-label": label, tabindex: roomy ? 0 : -1, onclick: () => zoom(node) },
      roomy && text,
    );
    return withTooltip(frame, () => describeFrame(node, root));
  });
  const rows = largest(placed.map(([, depth]) => depth)) + 1;
  return html("div.flame", { style: { height: `${rows * FRAME_HEIGHT}px` } }, frames);
}

function flameSection() {
  const title = "Flame graph";
  const sites = listSites();
  if (sites.length === 0) return card(title, null, note("Not observed: no block was sampled."));

  const modules = [
    ...new Set(
      sites.flatMap(({ frames }) => frames.filter(({ name }) => name).map(({ module }) => module)),
    ),
  ];
  const hueOf = (module) => MODULE_HUES[Math.max(modules.indexOf(module), 0) % MODULE_HUES.length];
  const search = html("input", {
    type: "search",
    placeholder: "Search functions, files, modules",
    "aria-label": "Search",
    oninput: () => refresh(),
  });
  const reset = html("button", { onclick: () => view.zoom(view.root) }, "Zoom out");
  const [found, meaning] = [html("span.note.found", { role: "status" }), note()];
  const graph = responsive("div", (pixels) => drawFlames(pixels, view));
  let [measure, fromAllocator, query] = [null, false, ""];
  const view = {
    hueOf,
    matches: ({ label, name, file, module }) =>
      query !== "" &&
      [label, name, file, module].some((text) => text?.toLowerCase().includes(query)),
    zoom(node) {
      view.focus = node;
      hideTooltip();
      refresh();
    },
  };
  function refresh() {
    query = search.value.trim().toLowerCase();
    const matched = matchedValue(view.root, view.matches);
    fill(
      found,
      query !== "" &&
        (matched ? `${bytes(matched)} match, ${percent(matched / view.root.value)}` : "no match"),
    );
    reset.hidden = view.focus === view.root;
    graph.redraw();
  }
  function rebuild() {
    fill(meaning, `${measure.meaning} Click a frame to zoom in.`);
    view.root = buildCallTree(sites, measure, fromAllocator);
    view.zoom(view.root);
  }

  const measures = choice(
    FLAME_MEASURES.map(({ title }) => title),
    (index) => {
      measure = FLAME_MEASURES[index];
      rebuild();
    },
  );
  const directions = choice(["From main", "From malloc"], (index) => {
    fromAllocator = index === 1;
    rebuild();
  });
  const tint = (module) => `hsl(${hueOf(module)} var(--flame-saturation) var(--flame-lightness))`;
  const key = legend(
    ...modules
      .slice(0, MODULE_HUES.length)
      .map((module) => [swatch(tint(module)), baseName(module ?? "")]),
    [swatch(colour("line")), "no name"],
  );
  const section = card(
    title,
    [measures, directions],
    html("div.controls", search, found, reset, meaning),
    graph,
    key,
  );
  section.addEventListener("keydown", ({ key }) => key === "Escape" && view.zoom(view.root));
  document.addEventListener("find-frame", ({ detail }) => {
    search.value = detail;
    view.zoom(view.root);
    section.scrollIntoView();
  });
  return section;
}
