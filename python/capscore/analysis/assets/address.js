// What the reader has chosen. The address holds all of it, so that a link, a reload, Back and
// Forward show the same.

const chosen = {};

/** The fields of the address that name something which this report does not have. */
let unknownFields = [];

const address = () => new URLSearchParams(location.hash.slice(1));

/** The systems that can be shown beside a baseline. */
const rivalsOf = (baseline) => data.systems.filter((system) => !paired || system !== baseline);

/** The best system, or if that is the baseline, the runner-up. */
const usualRival = (baseline) =>
  data.ranking.map((place) => data.systems[place]).find((system) => system !== baseline) ??
  rivalsOf(baseline)[0];

/** Fills `chosen`. A name that this report does not have gives way to the default. */
function readAddress() {
  const given = address();
  const named = (list, field) => list.find(({ name }) => name === given.get(field));
  const found = {
    item: data.ids.find((id) => id === given.get("item")),
    system: named(data.systems, "system"),
    against: named(data.views, "against"),
    metric: data.keys.find((key) => key === given.get("metric")),
    group: named(data.groups, "group"),
  };
  unknownFields = Object.keys(found).filter((field) => given.has(field) && found[field] == null);
  const view = found.against ?? data.views[0];
  const sort = given.get("sort") ?? "";
  Object.assign(chosen, {
    key: found.metric ?? data.opening,
    view,
    baseline: view.baseline,
    system: named(rivalsOf(view.baseline), "system") ?? usualRival(view.baseline),
    group: found.group ?? data.overall,
    search: given.get("search") ?? "",
    sort: sort.replace(/^-/, ""),
    descending: sort.startsWith("-"),
    page: Math.max(0, parseInt(given.get("page")) - 1 || 0),
    item: data.ids.indexOf(found.item),
    // The side of "differs most" that the open item is from, if it is from one.
    side: (paired && ["ahead", "behind"].find((side) => side === given.get("side"))) || null,
  });
}

/** The address with these fields changed, or removed where they are null or unknown. */
function changed(fields) {
  const next = address();
  for (const name of unknownFields) next.delete(name);
  for (const [name, value] of Object.entries(fields)) {
    if (value == null) next.delete(name);
    else next.set(name, value);
  }
  return `#${next}`;
}

/** A change that Back undoes. */
function go(fields) {
  history.pushState({ from: `#${address()}` }, "", changed(fields));
  draw();
}

/** A change too small for a step in the history. */
function adjust(fields) {
  history.replaceState(history.state, "", changed(fields));
  draw();
}

const NO_ITEM = { item: null, side: null };

function closeItem() {
  if (history.state?.from === changed(NO_ITEM)) history.back();
  else adjust(NO_ITEM);
}

/** The systems whose captions are shown side by side. */
const shownSystems = () => (paired ? [chosen.baseline, chosen.system] : [chosen.baseline]);

/** What the chosen baseline is called: "best" if the scores chose it. */
const role = (view = chosen.view) => (view.best ? "best" : "baseline");

const tag = (system) =>
  paired && system === chosen.baseline && system.name !== role() &&
  [" ", html("span", { class: "tag" }, role())];

const label = (system) =>
  html("span", { class: "label" }, dot(system), html("span", {}, system.name, tag(system)));

/** What `draw` makes of each shown system: side by side, or stacked in a narrow window. */
const sides = (draw) => html("div", { class: "sides" }, shownSystems().map(draw));

/** Names the system of a block, where blocks are stacked. */
const owner = (system) => paired && html("p", { class: "owner" }, label(system));

/** A system's estimate in the chosen group, against the chosen baseline. */
const estimateOf = (system, key, group = chosen.group, view = chosen.view) =>
  group.scores[view.place][system.place][key];

const itemScore = (system, item) => system.items[chosen.key][item];

/** How far the chosen system's score is above the baseline's: 0 for a tie, null if undefined. */
function gain(item) {
  const [before, after] = shownSystems().map((system) => itemScore(system, item));
  if (before == null || after == null) return null;
  const smoothed = shownSystems().every((system) => system.smoothed.get(chosen.key)?.has(item));
  const tiny = scaleOf(chosen.key).factor > 1 && Math.abs(after - before) < data.negligible;
  return smoothed || tiny ? 0 : after - before;
}
