// The table of scores, with the chosen system's differences from the baseline.

const alpha = +(1 - data.confidence).toFixed(12);
const level = `${+(100 * data.confidence).toFixed(6)}%`;

const differs = (estimate) => estimate.p_adjusted != null && estimate.p_adjusted < alpha;
const verdictTone = (estimate) => tone(differs(estimate) ? estimate.difference : 0);
const pValue = (p) => (p == null ? "n/a" : p < 0.001 ? "<0.001" : p.toFixed(3));
const inWords = (words) => new Intl.ListFormat("en-GB").format(words);

function verdict() {
  const { name, scores } = chosen.system;
  const keysThatAre = (wanted) => data.keys.filter((key) => verdictTone(scores[key]) === wanted);
  const clauses = [["good", "ahead"], ["bad", "behind"]]
    .filter(([wanted]) => keysThatAre(wanted).length)
    .map(([wanted, word], place) => [
      place ? ", and " : "",
      html("b", { class: wanted }, word),
      ` on ${inWords(keysThatAre(wanted))}`,
    ]);
  const open = keysThatAre("even");
  if (!clauses.length) return `Every difference from ${baseline.name} could be chance.`;
  return [
    html("b", {}, name), " is ", clauses, ".",
    open.length > 0 && ` On ${inWords(open)} the difference could be chance.`,
  ];
}

/** Intervals `[low, point, high]` drawn on one scale that includes 0, and that scale's axis. */
function rangePlots(ranges, kinds, unit) {
  const ends = ranges.filter(Boolean).flat();
  const [least, most] = [Math.min(0, ...ends), Math.max(0, ...ends)];
  const at = (value) => (most > least ? 0.05 + (0.9 * (value - least)) / (most - least) : 0.5);
  const mark = (kind, from, to = from, text = null) => {
    const width = to > from ? `; width: ${percent(at(to) - at(from))}` : "";
    return html("span", { class: kind, style: `left: ${percent(at(from))}${width}` }, text);
  };
  const plots = ranges.map((range, row) =>
    range && html("div", { class: `range ${kinds[row]}`, style: baseline.style },
      mark("zero", 0), mark("span", range[0], range[2]), mark("point", range[1])));
  const axis = ticks(100 * least, 100 * most, 5).map((tick) =>
    mark("tick", tick / 100, tick / 100, `${tick}${unit}`.replace("-", "−")));
  return [plots, html("div", { class: "axis" }, axis)];
}

/** Each key's difference, as a share of the baseline's score. */
function differencePlots() {
  const estimates = data.keys.map((key) => chosen.system.scores[key]);
  const shares = estimates.map(({ difference_low, difference, difference_high }, row) => {
    const base = baseline.scores[data.keys[row]].score;
    // A score that smoothing alone keeps above 0 would squeeze all other rows into a point.
    return base > 1e-3 && [difference_low, difference, difference_high].map((end) => end / base);
  });
  return rangePlots(shares, estimates.map(verdictTone), "%");
}

function scorePlots() {
  const estimates = data.keys.map((key) => baseline.scores[key]);
  const ranges = estimates.map((own) => [own.low, own.score, own.high]);
  return rangePlots(ranges, ranges.map(() => "own"), "");
}

const estimateCell = (value, ends, spell) =>
  html("td", { class: "estimate" },
    value, " ", html("small", {}, ends.map((end) => spell(end)).join(" to ")));

function scoreCell(system, key) {
  const { score: value, low, high } = system.scores[key];
  const best = data.systems.every((other) => other.scores[key].score <= value);
  return estimateCell(html(best ? "b" : "span", {}, score(value)), [low, high], score);
}

function differenceCell(estimate) {
  const value = html("b", { class: verdictTone(estimate) }, signed(estimate.difference));
  return estimateCell(value, [estimate.difference_low, estimate.difference_high], signed);
}

function drawScores() {
  const crowded = one("#scores").classList.toggle("crowded", data.systems.length > 2);
  const [plots, axis] = paired ? differencePlots() : scorePlots();
  const header = html("tr", {},
    html("th", {}, "Metric"),
    data.systems.map((system) => html("th", { class: "estimate" }, dot(system), system.name)),
    paired && html("th", { class: "estimate" }, crowded && dot(chosen.system), "Difference"),
    html("th", { class: "plot" }, paired ? "Relative to the baseline" : "Interval"),
    paired && ["p", "Holm p"].map((name) => html("th", { class: "number p" }, name)));
  const rows = data.keys.map((key, row) => {
    const estimate = chosen.system.scores[key];
    return html("tr", {},
      html("th", { scope: "row" }, key),
      data.systems.map((system) => scoreCell(system, key)),
      paired && differenceCell(estimate),
      html("td", { class: "plot" }, plots[row]),
      paired && [
        html("td", { class: "number p even" }, pValue(estimate.p)),
        html("td", { class: "number p" }, pValue(estimate.p_adjusted)),
      ]);
  });
  const before = html("td", { colspan: 1 + data.systems.length + paired });
  const footer = html("tr", {}, before, html("td", { class: "plot" }, axis));
  show("#scores", html("thead", {}, header), html("tbody", {}, rows), html("tfoot", {}, footer));
  show("#verdict", paired && verdict());
  show("#method",
    `Scores ×100, with ${level} bootstrap intervals over the items. `,
    paired && "p is from a paired permutation test. A difference is coloured if p is under " +
      `${alpha} after Holm's correction for all metrics and systems here. `,
    data.keys.some((key) => /^SPI(CE|DEr)$/.test(key)) &&
      "SPICE approximates the Java tool's.");
}
