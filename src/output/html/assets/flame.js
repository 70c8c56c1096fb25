// The flame graph, hanging from its root. A click zooms in; a search paints what it finds.

const FRAME_HEIGHT = 20;
const MODULE_HUES = [28, 210, 150, 48, 265, 185, 5, 95];
const MATCHES_LISTED = 6;
const FLAME_MEASURES = [
  {
    field: "bytes_at_rss_peak",
    title: "At peak RSS",
    meaning: "Allocated when RSS was highest, touched or not.",
  },
  {
    field: "live_bytes",
    title: "Still allocated",
    meaning: "Allocated when the trace ends, touched or not.",
  },
  {
    field: "peak_live_bytes",
    title: "Own peaks",
    meaning: "The most that each stack ever had. The peaks need not coincide, so can exceed RSS.",
  },
  {
    field: "allocated_bytes",
    title: "Ever allocated",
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
        `${withMargin(bytesOf([node]))}, ${percent(node.value / root.value)} of all`,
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

// The index of the frame that an arrow leads to, or -1. Each row is placed from left to right.
function neighbourOf(placed, index, key) {
  const [node, depth] = placed[index];
  if (key === "ArrowUp") return placed.findIndex(([other]) => other === node.parent);
  if (key === "ArrowDown") return placed.findIndex(([other]) => other.parent === node);
  if (key === "ArrowLeft") return placed.findLastIndex(([, row], i) => row === depth && i < index);
  return key === "ArrowRight" ? placed.findIndex(([, row], i) => row === depth && i > index) : -1;
}

// What a search finds within the zoom. The largest are listed, since they may lie far down.
function listMatches({ root, focus, matches, enter }) {
  const nodes = matchingNodes(focus, matches).sort((a, b) => b.value - a.value);
  const within = focus === root ? "" : ` of ${focus.frame.label}`;
  const total = bytesOf(nodes);
  const summary =
    nodes.length > 0
      ? `${withMargin(total)} match, ${percent(total[0] / focus.value)}${within}`
      : `no match${within && ` within ${focus.frame.label}`}`;
  const entry = (node) =>
    html(
      "li",
      html("button.link.code", { onclick: () => enter(node) }, node.frame.label),
      html("span.note", ` in ${node.parent.frame.label}: ${figure(bytesOf([node]))}`),
    );
  return [summary, nodes.slice(0, MATCHES_LISTED).map(entry)];
}

function drawFlames(pixels, { root, focus, matches, hueOf, enter }) {
  if (!root.value) return note("No stack has any bytes by this measure.");
  const { placed, above } = layOutFlames(focus, 2 / pixels);
  const frames = placed.map(([node, depth, left, width], index) => {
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
        ? `all: ${withMargin(bytesOf([node]))}`
        : fitted(label, width * pixels);
    const roomy = width * pixels > 30;
    const frame = html(
      `button.frame${kinds.filter(Boolean).join("")}`,
      { style, "aria-label": label, tabindex: node === focus ? 0 : -1, onclick: () => enter(node) },
      roomy && text,
    );
    const describe = () => {
      const { left: clientX, bottom } = frame.getBoundingClientRect();
      showTooltip({ clientX, clientY: bottom - FRAME_HEIGHT / 2 }, ...describeFrame(node, root));
    };
    configure(frame, {
      onkeydown(event) {
        const next = frames[neighbourOf(placed, index, event.key)];
        if (event.key.startsWith("Arrow")) event.preventDefault();
        next?.focus();
      },
      onkeyup: ({ key }) => (key === "Tab" || key.startsWith("Arrow")) && describe(),
      onblur: hideTooltip,
    });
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
  const reset = html("button", { onclick: () => view.enter(view.root) }, "Zoom out");
  const [found, meaning] = [html("span.note.found", { role: "status" }), note()];
  const matchList = html("ul.matches");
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
    // For a control that the zoom takes away, and with it the keyboard's place.
    enter(node) {
      view.zoom(node);
      graph.querySelector("[tabindex='0']")?.focus();
    },
  };
  function refresh() {
    query = search.value.trim().toLowerCase();
    const [summary, entries] = query === "" ? [] : listMatches(view);
    fill(found, summary);
    fill(matchList, entries);
    reset.hidden = view.focus === view.root;
    graph.redraw();
  }
  function rebuild() {
    fill(meaning, `${measure.meaning} A click zooms in, and Escape out.`);
    view.root = buildCallTree(sites, measure, fromAllocator);
    view.zoom(view.root);
  }

  const measures = choice(
    FLAME_MEASURES.map(({ title }) => title),
    (index) => {
      measure = FLAME_MEASURES[index];
      rebuild();
    },
    Math.max(
      FLAME_MEASURES.findIndex(({ field }) => sites.some((site) => site[field] > 0)),
      0,
    ),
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
    matchList,
    graph,
    key,
  );
  section.addEventListener("keydown", ({ key }) => key === "Escape" && view.zoom(view.root));
  document.addEventListener("find-frame", ({ detail }) => {
    search.value = detail;
    view.zoom(view.root);
    search.focus({ preventScroll: true });
    section.scrollIntoView();
  });
  return section;
}
