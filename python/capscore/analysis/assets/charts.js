// Distributions of scores and lengths, and SPICE by category.

const CATEGORIES = ["Object", "Attribute", "Relation", "Color", "Cardinality", "Size"];

const occurrences = (counts) => sum(counts.map(([, count]) => count));

function quantile(counts, share) {
  let remaining = share * occurrences(counts);
  return [...counts].sort(([a], [b]) => a - b).find(([, count]) => (remaining -= count) <= 0)[0];
}

const legend = (entries) =>
  html("div", { class: "legend note" },
    entries.map(({ name, style, hollow, remark }) =>
      html("span", {},
        html("span", { class: hollow ? "dot hollow" : "dot", style }), name, remark)));

/**
 * Overlaid histograms. Each series has `counts`, pairs of a value and how often it occurs.
 * With `discrete`, the values are whole numbers and no bin is narrower than 1. The last bin also
 * takes the rare values beyond it, so that one outlier cannot flatten the chart.
 */
function histogram(selector, series, axis, discrete) {
  const [width, height, left, bottom] = [Math.max(one(selector).clientWidth, 200), 200, 36, 36];
  const most = largest(series.map(({ counts }) => quantile(counts, 0.998)));
  const wanted = Math.min(discrete ? 60 : 30, Math.max(10, 3 * Math.sqrt(data.ids.length)));
  const step = Math.max(roundStep(most / wanted), discrete ? 1 : 0.1);
  const bins = Math.floor(most / step) + 1;
  const shares = series.map(({ counts }) => {
    const [own, each] = [Array(bins).fill(0), 100 / occurrences(counts)];
    for (const [value, count] of counts) {
      own[Math.min(Math.floor(value / step), bins - 1)] += count * each;
    }
    return own;
  });
  const top = 1.08 * largest(shares.flat());
  const x = (value) => left + ((width - left - 12) * value) / (bins * step);
  const y = (share) => (height - bottom) * (1 - share / top);
  const centre = discrete && step === 1 ? 0.5 : 0;

  const drawing = svg("svg", { width, height, role: "img", "aria-label": `Histogram: ${axis}` },
    ticks(0, top / 1.03, 5).map((share) => [
      svg("line", { class: "grid", x1: left, x2: width, y1: y(share), y2: y(share) }),
      svg("text", { x: left - 6, y: y(share) + 4, "text-anchor": "end" }, `${share}%`),
    ]),
    ticks(0, bins * step - centre, width / 45).map((value) =>
      svg("text", { x: x(value + centre), y: y(0) + 15, "text-anchor": "middle" }, `${value}`)),
    svg("text", { x: (left + width) / 2, y: height - 4, "text-anchor": "middle" }, axis),
    series.map(({ style, hollow }, place) => {
      const steps = shares[place].map((share, bin) => `V${y(share)}H${x((bin + 1) * step)}`);
      const d = `M${left},${y(0)}${steps.join("")}V${y(0)}`;
      return svg("path", { class: hollow ? "steps hollow" : "steps", style, d });
    }));
  show(selector, drawing, legend(series));
}

function drawScoreChart() {
  const series = data.systems.map(({ name, style, items }) =>
    ({ name, style, counts: items[chosen.key].map((value) => [100 * value, 1]) }));
  histogram("#score-chart", series, `${chosen.key} ×100`, false);
}

function drawLengthChart() {
  const series = [
    ...data.systems.map(({ name, style, lengths }) =>
      ({ name, style, counts: lengths.map((length) => [length, 1]) })),
    { name: "references", hollow: true, counts: data.reference_lengths },
  ];
  for (const own of series) {
    const tokens = sum(own.counts.map(([length, count]) => length * count));
    own.remark = `, mean ${(tokens / occurrences(own.counts)).toFixed(1)}`;
  }
  histogram("#length-chart", series, "tokens", true);
}

function categoryBar(system, key, most) {
  const { score: value, low, high } = system.scores[key];
  const title = `${system.name}: ${score(value)} (${score(low)} to ${score(high)})`;
  return html("div", { class: "bar", style: system.style, title },
    html("div", { class: "track" },
      html("div", { class: "fill", style: `width: ${percent(value / most)}` }),
      html("div", {
        class: "whisker",
        style: `left: ${percent(low / most)}; width: ${percent((high - low) / most)}`,
      })),
    html("span", { class: "number" }, score(value)));
}

function drawCategories() {
  const spice = data.metrics.find(({ label, details }) => details.includes(`${label}-Object`));
  if (!spice) return;
  const keys = CATEGORIES.map((name) => `${spice.label}-${name}`);
  const highs = data.systems.flatMap(({ scores }) => keys.map((key) => scores[key].high));
  const most = largest(highs) || 1;
  const rows = keys.map((key, row) =>
    html("div", { class: "category" },
      CATEGORIES[row],
      html("div", {}, data.systems.map((system) => categoryBar(system, key, most)))));
  show("#category-chart", rows, legend(data.systems));
  one("#categories").hidden = false;
}
