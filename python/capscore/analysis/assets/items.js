// The items: those on which two systems differ most, and the list of all.

const PAGE = 25;
const EXTREMES = { first: 5, more: 10 };
const DOUBLE_CLICK_MS = 300;

const collator = new Intl.Collator("en", { numeric: true });

/** The items that the search finds, in the chosen order. */
let listed = [];

/** For each side of "differs most", all its items in order, and how many of them are shown. */
const extremes = { ahead: { items: [], shown: 0 }, behind: { items: [], shown: 0 } };

const ownTexts = (item) => [data.ids[item], ...shownSystems().map((own) => own.captions[item])];

const captions = (item, spell = (text) => text) =>
  shownSystems().map((system) =>
    html("span", { class: "caption" }, dot(system), html("bdi", {}, spell(system.captions[item]))));

/** The references that hold searched words which the item's row would not otherwise show. */
function referencesFound(item) {
  const unseen = sought.filter((word) => !ownTexts(item).some((text) => word.test(text)));
  const found = unseen.map((word) => data.references[item].find((text) => word.test(text)));
  return [...new Set(found)].map((text) =>
    html("span", { class: "caption even" },
      html("span", { class: "dot hollow", title: "A reference" }), html("bdi", {}, marked(text))));
}

let opening;

/** Opens an item at a click, unless the click turns out to be part of selecting text. */
const opener = (item, side) => ({ target }) => {
  const open = () => go({ item: data.ids[item], side });
  clearTimeout(opening);
  if (target.closest("button")) open();
  else opening = setTimeout(() => getSelection().isCollapsed && open(), DOUBLE_CLICK_MS);
};
addEventListener("pointerdown", () => clearTimeout(opening));

const gainTone = (item) => tone(gain(item) * scaleOf(chosen.key).better);
const gainText = (item) => (gain(item) === 0 ? "tie" : signed(gain(item), chosen.key));

const leaderOf = (side) => (side === "ahead" ? chosen.system : chosen.baseline);
const leads = () => (scaleOf(chosen.key).better ? "is ahead" : "is higher");

function listExtremes() {
  for (const [side, sign] of [["ahead", 1], ["behind", -1]]) {
    const margin = (item) => sign * (scaleOf(chosen.key).better || 1) * gain(item);
    const items = chosen.group.items.filter((item) => margin(item) > 0);
    extremes[side] = { items: items.sort((a, b) => margin(b) - margin(a)), shown: EXTREMES.first };
  }
}

function extremesOf(side) {
  const { items, shown } = extremes[side];
  const more = () => focusExtreme(side, shown, shown + EXTREMES.more);
  return html("div", { id: side },
    html("h3", {}, label(leaderOf(side)), ` ${leads()} on ${counted(items.length, "item")}`),
    items.slice(0, shown).map((item) =>
      html("div", { class: "extreme", title: data.ids[item], click: opener(item, side) },
        picture(item, "thumbnail"),
        html("span", { class: "captions" }, captions(item)),
        html("button", { class: "plain number" },
          html("b", { class: gainTone(item) }, gainText(item))))),
    items.length > shown && html("button", { class: "more", click: more }, "Show more"));
}

/** Shows at least `count` items of a side, and puts the focus on the one at `place`. */
function focusExtreme(side, place, count = place + 1) {
  extremes[side].shown = Math.max(extremes[side].shown, count);
  drawExtremes();
  all(`#${side} .extreme button`)[place].focus();
}

function drawExtremes() {
  const count = (wanted) => chosen.group.items.filter((item) => gain(item) === wanted).length;
  show("#extremes", extremesOf("ahead"), extremesOf("behind"));
  show("#ties",
    `They tie on ${counted(count(0), "item")}`,
    scaleOf(chosen.key).factor > 1 && ", where the scores are under 0.05 apart",
    chosen.baseline.smoothed.has(chosen.key) && " or only smoothing keeps both above 0",
    count(null) > 0 ? `. A score is undefined on ${counted(count(null), "item")}.` : ".");
}

/** The list's columns. Those with a `value` hold numbers; the others are sorted by `text`. */
function columns() {
  return [
    { sort: "id", name: "Item", kind: "id", text: (item) => data.ids[item] },
    { sort: "caption", name: "Captions", kind: "captions", text: (item) => ownTexts(item).at(-1) },
    ...shownSystems().map((system) => ({
      sort: system === chosen.baseline ? "baseline" : "system",
      name: label(system),
      kind: "number",
      value: (item) => itemScore(system, item),
    })),
    ...(paired ? [{ sort: "difference", name: "Difference", kind: "number", value: gain }] : []),
  ];
}

function listItems() {
  const textsOf = (item) => [...ownTexts(item), ...data.references[item]];
  listed = search(chosen.search, chosen.group.items, textsOf);
  const sign = chosen.descending ? -1 : 1;
  const { value, text } = columns().find(({ sort }) => sort === chosen.sort) ?? {};
  const undefinedLast = (a, b) => (value(a) == null) - (value(b) == null);
  if (value) listed.sort((a, b) => undefinedLast(a, b) || sign * (value(a) - value(b)));
  if (text) listed.sort((a, b) => sign * collator.compare(text(a), text(b)));
}

function itemHeader({ sort, name, kind, value }) {
  const sorted = sort === chosen.sort;
  const order = chosen.descending ? "descending" : "ascending";
  const click = () => {
    const descending = sorted ? !chosen.descending : value;
    adjust({ sort: (descending ? "-" : "") + sort, page: null });
    one("#items th[aria-sort] button").focus();
  };
  return html("th", { class: kind, click, "aria-sort": sorted ? order : null },
    html("button", { class: "plain" }, name));
}

function itemRow(item) {
  return html("tr", { click: opener(item) },
    html("td", { class: "id" },
      html("button", { class: "plain" }, picture(item, "thumbnail"), marked(data.ids[item]))),
    html("td", { class: "captions" }, captions(item, marked), referencesFound(item)),
    shownSystems().map((system) =>
      html("td", { class: "number" }, score(itemScore(system, item), chosen.key))),
    paired && html("td", { class: `number ${gainTone(item)}` }, gainText(item)));
}

function drawItems() {
  const found = listed.length;
  chosen.page = Math.min(chosen.page, Math.max(0, Math.ceil(found / PAGE) - 1));
  const [start, end] = [chosen.page * PAGE, Math.min((chosen.page + 1) * PAGE, found)];
  show("#items thead", html("tr", {}, columns().map(itemHeader)));
  show("#items tbody", listed.slice(start, end).map(itemRow));
  const hint = isUnfinished ? "The last word is taken as a beginning." : "Open one to see why.";
  show("#count", found
    ? [`${whole(start + 1)} to ${whole(end)} of ${counted(found, "item")}. `, hint]
    : "No item has all of these.");
  one("#previous").disabled = start === 0;
  one("#next").disabled = end === found;
}

const pageField = (page) => (page ? page + 1 : null);

/** The page starts at the top, so the focus goes there too. */
function turnTo(page) {
  adjust({ page: pageField(page) });
  one("#list").scrollIntoView();
  one("#items tbody button").focus();
}

/** The list that the open item is from. */
const sequence = () => (chosen.side ? extremes[chosen.side].items : listed);

/** Opens the item before or after the open one. If that is of the list, its page follows. */
function stepItem(step) {
  const place = sequence().indexOf(chosen.item) + step;
  if (place < 0 || place >= sequence().length) return;
  const page = chosen.side ? chosen.page : Math.floor(place / PAGE);
  adjust({ item: data.ids[sequence()[place]], page: pageField(page) });
}

/**
 * Puts the focus on an item that has been closed. A browser returns it to the button that opened
 * the first item, which by now may be another item's, or gone.
 */
function focusClosed({ item, side }) {
  const focused = all("#panels .example").find((button) => button === document.activeElement);
  if (focused?.textContent === data.ids[item]) return;
  const place = side ? extremes[side].items.indexOf(item) : listed.indexOf(item);
  if (place < 0) return (focused ?? one("#extremes button") ?? one("#search")).focus();
  if (side) return focusExtreme(side, place);
  const page = Math.floor(place / PAGE);
  if (page !== chosen.page) adjust({ page: pageField(page) });
  all("#items tbody button")[place % PAGE].focus();
}
