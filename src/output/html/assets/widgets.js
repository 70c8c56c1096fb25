// The parts that sections are made of.

const LONGEST_FIGURE = "~1023 MiB +- 1023 MiB".length;
const CONFIRMATION_MS = 2000;

const colour = (name) => `var(--${name})`;
const note = (...text) => html("p.note", ...text);
const swatch = (paint) => html("span.swatch", { style: { background: paint } });
const legend = (...entries) =>
  html(
    "div.legend",
    entries.filter(present).map((entry) => html("span", entry)),
  );
const tile = (label, value) => html("div.tile", note(label), html("b", value));

function card(title, controls, ...body) {
  return html("section.card", html("div.title", html("h2", title), controls), body);
}

// `pairs` are [term, description]; one without a description is left out.
function definitions(pairs) {
  const given = pairs.filter(([, value]) => present(value) && value.length !== 0);
  const isFigure = (value) => typeof value === "string" && value.length <= LONGEST_FIGURE;
  return html(
    "dl",
    given.map(([term, value]) => [html("dt", term), html(isFigure(value) ? "dd.whole" : "dd", value)]),
  );
}

// On a narrow screen each row becomes a block, with the headings beside its cells.
function table(headings, rows) {
  const head = html(
    "thead",
    html(
      "tr",
      headings.map((heading) => html("th", heading)),
    ),
  );
  const body = html(
    "tbody",
    rows.map((row) =>
      html(
        "tr",
        row.map((cell, i) => html("td", { "data-heading": (i && headings[i]) || null }, cell)),
      ),
    ),
  );
  return html("div.scroll", html("table", head, body));
}

function meter(share, paint, ...extras) {
  const style = { width: `${100 * Math.min(share || 0, 1)}%`, background: paint };
  return html("span.meter", html("span", { style }), extras);
}

// A row of buttons, one of them pressed. `choose` is called at once, and at each change.
// Its `mark(index)` changes only which one looks pressed.
function choice(labels, choose, first = 0) {
  const mark = (index) =>
    buttons.forEach((button, i) => button.setAttribute("aria-pressed", i === index));
  const press = (index) => {
    mark(index);
    choose(index);
  };
  const buttons = labels.map((label, i) => html("button", { onclick: () => press(i) }, label));
  press(first);
  return Object.assign(html("div.choice", { role: "group" }, buttons), { mark });
}

function copyButton(text) {
  let timer;
  const confirm = (outcome) => {
    fill(button, outcome);
    clearTimeout(timer);
    timer = setTimeout(() => fill(button, "Copy"), CONFIRMATION_MS);
  };
  const copy = () =>
    navigator.clipboard.writeText(text).then(
      () => confirm("Copied"),
      () => confirm("Not copied"),
    );
  const button = html("button.copy", { onclick: copy, "aria-live": "polite" }, "Copy");
  return navigator.clipboard && button;
}

const tooltip = document.getElementById("tooltip");

function showTooltip({ clientX: x, clientY: y }, title, pairs = []) {
  fill(tooltip, [html("b", title), definitions(pairs)]).hidden = false;
  const { offsetWidth: width, offsetHeight: height } = tooltip;
  const left = Math.max(4, Math.min(x + 14, document.documentElement.clientWidth - width - 4));
  const below = Math.max(y + 18, 4);
  const top = below + height > innerHeight ? Math.max(4, Math.min(y, innerHeight) - height - 12) : below;
  tooltip.style.transform = `translate(${left}px, ${top}px)`;
}

function hideTooltip() {
  tooltip.hidden = true;
}

document.addEventListener("pointerdown", hideTooltip, { capture: true });
document.addEventListener("keydown", ({ key }) => key === "Escape" && hideTooltip());

// `describe` gives [title, pairs] for a pointer event. After a tap it stays until the next one.
function withTooltip(node, describe) {
  const show = (event) => showTooltip(event, ...describe(event));
  return configure(node, {
    onpointermove: show,
    onpointerdown: show,
    onpointerleave: ({ pointerType }) => pointerType === "touch" || hideTooltip(),
    onpointercancel: hideTooltip,
  });
}

function figureCell(pair) {
  if (pair && !pair[0] && !pair[1]) return html("span.empty", "0");
  return html("span", figure(pair), hasMargin(pair) && html("span.margin", margin(pair)));
}

// Calls `draw(width)` for a box's contents: once it has a width, and again when that changes.
function responsive(selector, draw) {
  const box = html(selector);
  let width = 0;
  box.redraw = () => {
    if (!width) return;
    const hadFocus = box.contains(document.activeElement);
    fill(box, draw(width));
    if (hadFocus) box.querySelector("[tabindex='0']")?.focus({ preventScroll: true });
  };
  new ResizeObserver(() => {
    if (box.clientWidth === width) return;
    width = box.clientWidth;
    // Drawing changes the height, which an observer may not do to what it observes.
    setTimeout(box.redraw);
  }).observe(box);
  return box;
}

// What a report opens with: its headline, its verdict, and a few figures.
function answerSection(...tiles) {
  const [answer, ...more] = data.verdict;
  return html(
    "section",
    html("p.headline", data.headline),
    html("h1", answer),
    html("p.lead", more.join(" ")),
    html("div.tiles", ...tiles),
  );
}
