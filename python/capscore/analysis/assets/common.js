// The data, and small tools. Text only ever enters the page as text nodes and attribute values,
// so nothing in a caption, id or name can be taken for markup.

const one = (selector) => document.querySelector(selector);
const all = (selector) => [...document.querySelectorAll(selector)];

const data = JSON.parse(one("#data").textContent);
const paired = data.systems.length > 1;
data.overall.items = data.ids.map((_, item) => item);
for (const [place, view] of data.views.entries()) {
  const baseline = data.systems[view.baseline];
  Object.assign(view, { place, baseline, name: baseline.name });
}

/** The caller's baseline is grey, and the other systems take six colours in turn. */
function colour(place) {
  const grey = data.systems.indexOf(data.views[0].baseline);
  if (place === grey) return paired ? 0 : 1;
  return 1 + ((place < grey ? place : place - 1) % 6);
}

data.systems.forEach((system, place) => {
  system.place = place;
  system.style = `--own: var(--system-${colour(place)})`;
  system.smoothed = new Map(system.smoothed.map(([key, items]) => [key, new Set(items)]));
});

function fill(element, attributes, children) {
  for (const [name, value] of Object.entries(attributes)) {
    if (typeof value === "function") element.addEventListener(name, value);
    else if (value != null) element.setAttribute(name, value);
  }
  for (const child of children.flat(Infinity)) {
    if (child != null && child !== false) element.append(child);
  }
  return element;
}

const html = (tag, attributes = {}, ...children) =>
  fill(document.createElement(tag), attributes, children);

const svg = (tag, attributes = {}, ...children) =>
  fill(document.createElementNS("http://www.w3.org/2000/svg", tag), attributes, children);

function show(selector, ...children) {
  one(selector).replaceChildren();
  fill(one(selector), {}, children);
}

/** An element that `fit` fills with `draw(its width)`, once it is in the page. */
const fitted = (draw) => Object.assign(html("div", { class: "fitted" }), { draw });

function fit() {
  for (const holder of all(".fitted").filter(({ clientWidth }) => clientWidth)) {
    holder.replaceChildren(holder.draw(holder.clientWidth));
  }
}

const whole = (count) => count.toLocaleString("en");
const counted = (count, noun) => `${whole(count)} ${noun}${count === 1 ? "" : "s"}`;
const names = (list) => list.map(({ name }) => name);
const sum = (values) => values.reduce((total, value) => total + value, 0);
const largest = (values) => values.reduce((most, value) => Math.max(most, value), 0);
const percent = (share) => `${100 * share}%`;
const tone = (difference) => (difference > 0 ? "good" : difference < 0 ? "bad" : "even");

const scaleOf = (key) => (key && data.scales[key]) ?? { factor: 100, better: 1 };

/** A value as it is shown under `key`, or without one, multiplied by 100. */
function score(value, key) {
  const { factor } = scaleOf(key);
  const digits = factor > 1 ? 1 : Math.abs(value) < 10 ? 3 : 2;
  return value == null ? "n/a" : (factor * value).toFixed(digits).replace("-", "−");
}
const signed = (value, key) => (value > 0 ? "+" : "") + score(value, key);

/** The smallest step that is at least `size` and is 1, 2 or 5 times a power of ten. */
function roundStep(size) {
  const power = 10 ** Math.floor(Math.log10(size || 1));
  return power * [1, 2, 5, 10].find((factor) => factor * power >= size);
}

/** Round numbers from `least` to `most`, with at most `count` steps between them. */
function ticks(least, most, count) {
  const step = roundStep((most - least) / count);
  const first = Math.ceil(least / step);
  const length = Math.floor(most / step + 1e-9) - first + 1;
  return Array.from({ length }, (_, place) => +((first + place) * step).toPrecision(6));
}

const dot = (system) =>
  html("span", { class: "dot", style: system.style, title: system.name });

function picture(item, kind) {
  const src = data.pictures?.[item];
  const error = (event) => event.target.remove();
  return src && html("img", { class: kind, loading: "lazy", alt: "", error, src });
}
