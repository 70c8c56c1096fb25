// Numbers in words, as the text report has them. A figure is [value, error], or null.

const UNKNOWN = "not observed";
const DURATIONS = [
  [864e11, "d"],
  [36e11, "h"],
  [6e10, "min"],
  [1e9, "s"],
  [1e6, "ms"],
  [1e3, "\u00b5s"],
];

const scaled = (value, unit) => `${Number(value.toFixed(Math.abs(value) < 10 ? 1 : 0))} ${unit}`;
const observed =
  (format) =>
  (value, ...rest) =>
    present(value) ? format(value, ...rest) : UNKNOWN;

const bytes = observed((value) => {
  const units = ["B", "KiB", "MiB", "GiB", "TiB", "PiB", "EiB"];
  let unit = 0;
  for (; Math.abs(value) >= 1023.5 && unit + 1 < units.length; unit++) value /= 1024;
  return scaled(value, units[unit]);
});

const count = observed((value) => Math.round(value).toLocaleString("en-US"));
const compact = (value) => value.toLocaleString("en-US", { notation: "compact" });
const ratio = observed((value) => value.toFixed(2));

const duration = observed((ns) => {
  const [size, unit] = DURATIONS.find(([size]) => ns >= size * (size > 1e9 ? 2 : 1)) ?? [1, "ns"];
  return ns ? scaled(ns / size, unit) : "0 s";
});

// A time since the start, exact enough to tell apart two that are `step` apart.
function moment(ns, step) {
  if (ns === 0) return "0";
  if (ns < 1e9) return `${Number((ns / 1e6).toFixed(step < 1e6 ? 3 : 0))} ms`;
  const digits = Math.min(Math.max(Math.ceil(Math.log10(1e9 / step)), 0), 6);
  const seconds = Number((ns / 1e9).toFixed(digits));
  if (seconds < 120 && step < 6e10) return `${seconds} s`;
  const parts = [
    [Math.floor(seconds / 86400), "d"],
    [Math.floor(seconds / 3600) % 24, "h"],
    [Math.floor(seconds / 60) % 60, "min"],
    [Number((seconds % 60).toFixed(digits)), "s"],
  ];
  return parts
    .filter(([value]) => value)
    .flat()
    .join(" ");
}

const percent = observed((share) => {
  const value = 100 * (Number.isFinite(share) ? share : 0);
  if (value > 0 && value < 0.05) return "<0.1%";
  return `${value.toFixed(value > 0 && value < 0.95 ? 1 : 0)}%`;
});

const figureOf = (object, name) =>
  present(object?.[name]) ? [object[name], object[`${name}_error`] ?? 0] : null;
// The last bucket of a histogram has no upper end.
const limitOf = (limit) => (limit < 2 ** 63 ? limit : null);

const valueOf = (figure) => figure?.[0] ?? 0;
const looksEstimated = ([value, error]) => error > 0.005 * Math.abs(value);
// Anything from 0 to the value. JSON rounds a value to the nearest byte, and its error up.
const isBound = ([value, error]) => value > 0 && error >= value && error <= value + 1;
const hasMargin = (pair) => present(pair) && looksEstimated(pair) && !isBound(pair);
const figure = observed(
  (pair) => (isBound(pair) ? "up to " : hasMargin(pair) ? "~" : "") + bytes(pair[0]),
);
const margin = (pair) => (hasMargin(pair) ? ` \u00b1 ${bytes(pair[1])}` : "");
const withMargin = (pair) => figure(pair) + margin(pair);

const plural = (number, noun) => `${count(number)} ${noun}${number === 1 ? "" : "s"}`;
const baseName = (path) => path.slice(path.lastIndexOf("/") + 1);
