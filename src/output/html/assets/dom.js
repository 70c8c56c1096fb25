"use strict";

// Building elements. Strings become text nodes, and nothing in a page is ever parsed as markup.

// Characters that do not show, or that reorder others, are spelt out as in the text report.
const spell = (character) => encodeURIComponent(character).toLowerCase().replaceAll("%", "\\x");
const visible = (text) => text.replace(/[\p{Cc}\p{Cf}\p{Zl}\p{Zp}]/gu, spell);

// What --json prints.
const data = JSON.parse(document.getElementById("data").textContent, (_, value) =>
  typeof value === "string" ? visible(value) : value,
);

const present = (item) => item !== null && item !== undefined && item !== false;

function fill(node, children) {
  node.replaceChildren();
  for (const child of [children].flat(Infinity).filter(present)) node.append(child);
  return node;
}

// An attribute may be `style`, as an object, or a listener such as `onclick`.
function configure(node, attributes) {
  for (const [name, value] of Object.entries(attributes)) {
    if (name === "style") Object.entries(value).forEach((pair) => node.style.setProperty(...pair));
    else if (name.startsWith("on")) node.addEventListener(name.slice(2), value);
    else if (present(value)) node.setAttribute(name, value);
  }
  return node;
}

// `selector` is a tag and its classes: "p.note".
function maker(create) {
  return (selector, ...children) => {
    const [tag, ...classes] = selector.split(".");
    const node = create(tag);
    classes.forEach((name) => node.classList.add(name));
    if (children[0]?.constructor === Object) configure(node, children.shift());
    return fill(node, children);
  };
}

const html = maker((tag) => document.createElement(tag));
const svg = maker((tag) => document.createElementNS("http://www.w3.org/2000/svg", tag));

const largest = (values, least = 0) => values.reduce((a, b) => (b > a ? b : a), least);
const sum = (values) => values.reduce((a, b) => a + b, 0);
const range = (from, to) => Array.from({ length: Math.max(to - from, 0) }, (_, i) => from + i);

function nearest(items, distance) {
  return items.reduce((a, b) => (Math.abs(distance(b)) < Math.abs(distance(a)) ? b : a));
}

function offerThemes() {
  const button = document.getElementById("theme");
  const system = matchMedia("(prefers-color-scheme: dark)");
  const use = (dark) => {
    document.documentElement.dataset.theme = dark ? "dark" : "light";
    button.textContent = dark ? "Light" : "Dark";
  };
  button.addEventListener("click", () => use(document.documentElement.dataset.theme !== "dark"));
  system.addEventListener("change", () => use(system.matches));
  button.hidden = false;
  use(system.matches);
}

// Each entry is [id, its link's text, a function that gives the section or null].
function showSections(sections) {
  offerThemes();
  for (const [id, link, build] of sections) {
    const section = build();
    if (!section) continue;
    section.id = id;
    document.querySelector("main").append(section);
    if (link) document.querySelector("nav").append(html("a", { href: `#${id}` }, link));
  }
}
