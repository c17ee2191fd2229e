// The tables of scores: the chosen system beside the baseline, all systems, and the groups.

const alpha = +(1 - data.confidence).toFixed(12);
const level = `${+(100 * data.confidence).toFixed(6)}%`;

const verdictTone = (estimate, key) => tone(estimate.shift * scaleOf(key).better);
const pValue = (p) => (p == null ? "n/a" : p < 0.001 ? "<0.001" : p.toFixed(3));
const inWords = (words) => new Intl.ListFormat("en-GB").format(words);

function standing(key) {
  const [{ shift }, { better }] = [estimateOf(chosen.system, key), scaleOf(key)];
  if (!shift) return null;
  return better ? (shift === better ? "ahead of" : "behind") : shift > 0 ? "above" : "below";
}

function verdict() {
  const keysThatAre = (wanted) => data.keys.filter((key) => standing(key) === wanted);
  const clauses = [["ahead of", "good"], ["behind", "bad"], ["above"], ["below"]]
    .filter(([words]) => keysThatAre(words).length)
    .map(([words, kind], place) => [
      place ? ", and " : "",
      html("b", { class: kind }, words),
      ` ${chosen.baseline.name} on ${inWords(keysThatAre(words))}`,
    ]);
  const [name, open] = [html("b", {}, chosen.system.name), keysThatAre(null)];
  if (!clauses.length) {
    return ["Every difference between ", name, ` and ${chosen.baseline.name} could be chance.`];
  }
  return [
    name, " is ", clauses, ".",
    open.length > 0 && ` On ${inWords(open)} the difference could be chance.`,
  ];
}

/** How the best of three or more systems stands to the runner-up, on all the items. */
function lead() {
  const [best, second, ...others] = data.ranking.map((place) => data.systems[place]);
  const [view, key] = [data.views.at(-1), data.opening];
  const { better } = scaleOf(key);
  const estimate = (system) => estimateOf(system, key, data.overall, view);
  const { difference, difference_low, difference_high, p_adjusted, shift } = estimate(second);
  // The difference is the runner-up's from the best, so a lead has the other sign.
  const [gap, ...ends] = [difference, difference_low, difference_high].map((x) => -better * x);
  const interval = ends.sort((a, b) => a - b).map((end) => score(end, key)).join(" to ");
  const tied = others.filter((system) => estimate(system).shift !== -better);
  return [
    html("b", {}, best.name), ` has the best ${key}`,
    data.groups.length > 0 && " on all items", `, ${score(estimate(best).score, key)}. `,
    "The runner-up is ", html("b", {}, second.name),
    `, with ${score(estimate(second).score, key)}. `,
    difference != null && [
      `The lead of ${score(gap, key)} `,
      shift === -better ? html("b", { class: "good" }, "is significant") : "could be chance",
      " (", difference_low != null && `${level} interval ${interval}; `,
      `Holm p ${pValue(p_adjusted)}`, view.best && ", allowing for the choice of the best", ").",
    ],
    tied.length > 0 && ` Others that are not significantly worse: ${inWords(names(tied))}.`,
  ];
}

/** Why the chosen group's intervals are missing or cannot be trusted, if that is so. */
function fewItems() {
  const { units, items } = chosen.group;
  const [count, noun] = units ? [units, "set"] : [items.length, "item"];
  const size = counted(count, noun) + (units ? " of related items" : "");
  if (count === 1) return `There are no intervals, since ${size} cannot be resampled.`;
  return count < data.fewest && `With only ${size}, these intervals are much too narrow.`;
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
    range && html("div", { class: `range ${kinds[row]}`, style: chosen.baseline.style },
      mark("zero", 0), mark("span", range[0], range[2]), mark("point", range[1])));
  const axis = ticks(100 * least, 100 * most, paired ? 3 : 5).map((tick) =>
    mark("tick", tick / 100, tick / 100, `${tick}${unit}`.replace("-", "−")));
  return [plots, html("div", { class: "axis" }, axis)];
}

/** Each key's difference, as a share of the baseline's score. */
function differencePlots() {
  const shares = data.keys.map((key) => {
    const { difference_low, difference, difference_high } = estimateOf(chosen.system, key);
    const base = Math.abs(estimateOf(chosen.baseline, key).score);
    // A score that smoothing alone keeps above 0 would squeeze all other rows into a point.
    return base > 1e-3 && difference_low != null &&
      [difference_low, difference, difference_high].map((end) => end / base);
  });
  const tones = data.keys.map((key) => verdictTone(estimateOf(chosen.system, key), key));
  return rangePlots(shares, tones, "%");
}

/** Scores in other units have no place on the shared scale. */
function scorePlots() {
  const ranges = data.keys.map((key) => {
    const { low, score: value, high } = estimateOf(chosen.baseline, key);
    return scaleOf(key).factor > 1 && low != null && [low, value, high];
  });
  return rangePlots(ranges, ranges.map(() => "own"), "");
}

function estimateCell(value, ends, spell, key) {
  const [low, high] = ends.map((end) => spell(end, key));
  const interval = ends[0] != null && html("small", {}, `${low} to ${high}`);
  return html("td", { class: "estimate" }, value, " ", interval);
}

/** A score, in bold if no other system's is better. */
function stressed(system, key, group) {
  const merit = (own) => scaleOf(key).better * (estimateOf(own, key, group).score ?? NaN);
  const best = paired && merit(system) && !data.systems.some((own) => merit(own) > merit(system));
  return html(best ? "b" : "span", {}, score(estimateOf(system, key, group).score, key));
}

function scoreRow(key, plot) {
  const estimate = estimateOf(chosen.system, key);
  const { difference, difference_low, difference_high, p, p_adjusted } = estimate;
  const value = html("b", { class: verdictTone(estimate, key) }, signed(difference, key));
  return html("tr", {},
    html("th", { scope: "row" }, key),
    shownSystems().map((system) => {
      const { low, high } = estimateOf(system, key);
      return estimateCell(stressed(system, key), [low, high], score, key);
    }),
    paired && estimateCell(value, [difference_low, difference_high], signed, key),
    html("td", { class: "plot" }, plot),
    paired && [
      html("td", { class: "number p even", "data-label": "p" }, pValue(p)),
      html("td", { class: "number p", "data-label": "Holm p" }, pValue(p_adjusted)),
    ]);
}

function drawScores() {
  const [plots, axis] = paired ? differencePlots() : scorePlots();
  const header = html("tr", {},
    html("th", {}, "Metric"),
    shownSystems().map((system) => html("th", { class: "estimate" }, label(system))),
    paired && html("th", { class: "estimate" }, "Difference"),
    html("th", { class: "plot" }, paired ? `Relative to the ${role()}` : "Interval"),
    paired && ["p", "Holm p"].map((name) => html("th", { class: "number p" }, name)));
  const rows = data.keys.map((key, row) => scoreRow(key, plots[row]));
  const before = html("td", { colspan: paired ? 4 : 2 });
  const footer = html("tr", {}, before, html("td", { class: "plot" }, axis));
  const plain = data.keys.filter((key) => scaleOf(key).factor === 1);
  show("#scores", html("thead", {}, header), html("tbody", {}, rows), html("tfoot", {}, footer));
  show("#verdict", paired && verdict());
  show("#few", fewItems());
  show("#method",
    "Scores",
    plain.length < data.keys.length && [" ×100", plain.length > 0 && ` (except ${inWords(plain)})`],
    `, with ${level} bootstrap intervals over `,
    chosen.group.units ? `${counted(chosen.group.units, "set")} of related items. ` : "the items. ",
    paired && "p is from a paired permutation test. A difference is coloured if p is under " +
      `${alpha} after Holm's correction for all the tests against ${chosen.baseline.name}` +
      (chosen.view.best ? `, which allows for its being the best by ${chosen.view.best}.` : "."));
}

/** A row for each system. Each column is `[its heading, a key, a group]`. */
function overview(selector, columns) {
  const cell = (system) => ([, key, group]) => {
    const estimate = estimateOf(system, key, group);
    const arrow = ["↓", "", "↑"][estimate.shift + 1];
    return html("td", { class: "number" },
      stressed(system, key, group),
      html("span", { class: `arrow ${verdictTone(estimate, key)}` }, arrow));
  };
  const headings = columns.map(([heading]) => html("th", { class: "number" }, heading));
  show(selector,
    html("thead", {}, html("tr", {}, html("th", {}, "System"), headings)),
    html("tbody", {}, data.systems.map((system) =>
      html("tr", {}, html("th", { scope: "row" }, label(system)), columns.map(cell(system))))));
}

function drawOverviews() {
  overview("#systems", data.keys.map((key) => [key, key, chosen.group]));
  overview("#groups", [...data.groups, data.overall].map((group) =>
    [[group.name, html("small", {}, counted(group.items.length, "item"))], chosen.key, group]));
}
