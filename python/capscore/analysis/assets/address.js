// What the reader has chosen. The address holds all of it, so that a link, a reload, Back and
// Forward show the same.

const chosen = {};
const usualKey = data.keys.find((key) => key === "CIDEr") ?? data.keys.at(-1);
const rivals = data.systems.slice(paired ? 1 : 0);

const address = () => new URLSearchParams(location.hash.slice(1));

/** Fills `chosen`. A name that this report does not have gives way to the default. */
function readAddress() {
  const given = address();
  const named = (list, field) => list.find(({ name }) => name === given.get(field));
  const sort = given.get("sort") ?? "";
  Object.assign(chosen, {
    key: data.keys.find((key) => key === given.get("metric")) ?? usualKey,
    system: named(rivals, "system") ?? rivals[0],
    group: named(data.groups, "group") ?? data.overall,
    search: given.get("search") ?? "",
    sort: sort.replace(/^-/, ""),
    descending: sort.startsWith("-"),
    page: Math.max(0, parseInt(given.get("page")) - 1 || 0),
    item: data.ids.indexOf(given.get("item")),
  });
}

/** The address with these fields changed, or removed where they are null. */
function changed(fields) {
  const next = address();
  for (const [name, value] of Object.entries(fields)) {
    if (value == null) next.delete(name);
    else next.set(name, value);
  }
  return `#${next}`;
}

/** A change that Back undoes. */
function go(fields) {
  history.pushState({ from: changed({}) }, "", changed(fields));
  draw();
}

/** A change too small for a step in the history. */
function adjust(fields) {
  history.replaceState(history.state, "", changed(fields));
  draw();
}

function closeItem() {
  if (history.state?.from === changed({ item: null })) history.back();
  else adjust({ item: null });
}

/** The systems whose captions are shown side by side. */
const shownSystems = () => (paired ? [baseline, chosen.system] : [baseline]);

/** A system's estimate in the chosen group. */
const estimateOf = (system, key, group = chosen.group) => group.scores[system.place][key];

const itemScore = (system, item) => system.items[chosen.key][item];

/** How far the chosen system's score is above the baseline's: 0 for a tie, null if undefined. */
function gain(item) {
  const [before, after] = shownSystems().map((system) => itemScore(system, item));
  if (before == null || after == null) return null;
  const smoothed = shownSystems().every((system) => system.smoothed.get(chosen.key)?.has(item));
  const tiny = scaleOf(chosen.key).factor > 1 && Math.abs(after - before) < data.negligible;
  return smoothed || tiny ? 0 : after - before;
}
