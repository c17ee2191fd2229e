// Distributions of scores and lengths, and SPICE by category.

const CATEGORIES = ["Object", "Attribute", "Relation", "Color", "Cardinality", "Size"];

const quantile = (values, share) =>
  Float64Array.from(values).sort()[Math.round(share * (values.length - 1))];

const legend = (entries) =>
  html("div", { class: "legend note" },
    entries.map(({ system, remark }) =>
      html("span", {},
        system ? label(system) : [html("span", { class: "dot hollow" }), "references"], remark)));

/**
 * Overlaid histograms. Each series has `values`, and a `system` unless they are the references'.
 * No bin is narrower than `finest`. The outer bins also take the rare values beyond them, so that
 * one outlier cannot flatten the chart.
 */
function histogram(selector, given, axis, finest) {
  const series = given.filter(({ values }) => values.length);
  if (!series.length) return show(selector, html("p", { class: "note" }, "There are none."));
  show(selector, fitted((width) => steps(series, axis, finest, width)), legend(series));
}

function steps(series, axis, finest, width) {
  const [height, left, bottom] = [200, 36, 36];
  const lowest = Math.min(0, ...series.map(({ values }) => quantile(values, 0.002)));
  const most = largest(series.map(({ values }) => quantile(values, 0.998)));
  const wanted = Math.max(10, 3 * Math.sqrt(series[0].values.length));
  const step = Math.max(roundStep((most - lowest) / Math.min(finest === 1 ? 60 : 30, wanted)), finest);
  const least = step * Math.floor(lowest / step);
  const bins = Math.floor((most - least) / step) + 1;
  const shares = series.map(({ values }) => {
    const own = Array(bins).fill(0);
    for (const value of values) {
      own[Math.max(0, Math.min(Math.floor((value - least) / step), bins - 1))] += 100 / values.length;
    }
    return own;
  });
  const top = 1.08 * largest(shares.flat());
  const x = (value) => left + ((width - left - 12) * (value - least)) / (bins * step);
  const y = (share) => (height - bottom) * (1 - share / top);
  const centre = finest === 1 && step === 1 ? 0.5 : 0;

  const viewBox = `0 0 ${width} ${height}`;
  return svg("svg", { viewBox, role: "img", "aria-label": `Histogram: ${axis}` },
    ticks(0, top / 1.03, 5).map((share) => [
      svg("line", { class: "grid", x1: left, x2: width, y1: y(share), y2: y(share) }),
      svg("text", { x: left - 6, y: y(share) + 4, "text-anchor": "end" }, `${share}%`),
    ]),
    ticks(least, least + bins * step - centre, width / 45).map((value) =>
      svg("text", { x: x(value + centre), y: y(0) + 15, "text-anchor": "middle" }, `${value}`)),
    svg("text", { x: (left + width) / 2, y: height - 4, "text-anchor": "middle" }, axis),
    series.map(({ system }, place) => {
      const tops = shares[place].map((share, bin) => `V${y(share)}H${x(least + (bin + 1) * step)}`);
      const d = `M${left},${y(0)}${tops.join("")}V${y(0)}`;
      return svg("path", { class: system ? "steps" : "steps hollow", style: system?.style, d });
    }));
}

function drawScoreChart() {
  const { factor } = scaleOf(chosen.key);
  const series = shownSystems().map((system) => {
    const scores = chosen.group.items.map((item) => itemScore(system, item));
    return { system, values: scores.filter((own) => own != null).map((own) => factor * own) };
  });
  const axis = factor > 1 ? `${chosen.key} ×100` : chosen.key;
  histogram("#score-chart", series, axis, factor > 1 ? 0.1 : 0);
}

function drawLengthChart() {
  const series = [...shownSystems(), null].map((system) => {
    const values = chosen.group.items.flatMap((item) => (system ?? data).lengths[item]);
    return { system, values, remark: `, mean ${(sum(values) / values.length).toFixed(1)}` };
  });
  histogram("#length-chart", series, "tokens", 1);
}

function categoryBar(system, key, most) {
  const { score: value, low, high } = estimateOf(system, key);
  const interval = low == null ? "" : ` (${score(low)} to ${score(high)})`;
  const title = `${system.name}: ${score(value)}${interval}`;
  return html("div", { class: "bar", style: system.style, title },
    html("div", { class: "track" },
      html("div", { class: "fill", style: `width: ${percent(value / most)}` }),
      low != null && html("div", {
        class: "whisker",
        style: `left: ${percent(low / most)}; width: ${percent((high - low) / most)}`,
      })),
    html("span", { class: "number" }, score(value)));
}

function drawCategories() {
  const spice = data.metrics.find(({ label, details }) => details.includes(`${label}-Object`));
  if (!spice) return;
  const keys = CATEGORIES.map((name) => `${spice.label}-${name}`);
  const estimates = shownSystems().flatMap((own) => keys.map((key) => estimateOf(own, key)));
  const most = largest(estimates.map(({ high, score: value }) => high ?? value)) || 1;
  const rows = keys.map((key, row) =>
    html("div", { class: "category" },
      CATEGORIES[row],
      html("div", {}, shownSystems().map((system) => categoryBar(system, key, most)))));
  show("#category-chart", rows, legend(shownSystems().map((system) => ({ system }))));
  one("#categories").hidden = false;
}
