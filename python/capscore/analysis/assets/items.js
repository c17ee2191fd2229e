// The items: those on which two systems differ most, and the list of all.

const PAGE = 25;
const EXTREMES = 5;
const DOUBLE_CLICK_MS = 300;

const collator = new Intl.Collator("en", { numeric: true });

/** The items that the search finds, in the chosen order. */
let listed = [];

/** A pattern for each word of the search. Scripts that have no spaces match anywhere. */
function patterns() {
  const unspaced = /[\p{sc=Han}\p{sc=Hira}\p{sc=Kana}\p{sc=Thai}\p{sc=Laoo}\p{sc=Khmr}\p{sc=Mymr}]/u;
  const letter = `(?!${unspaced.source})[\\p{L}\\p{N}\\p{M}]`;
  return chosen.search.split(/\s+/).filter(Boolean).map((word) => {
    const literal = word.replace(/[\\^$.*+?()[\]{}|]/g, "\\$&");
    return unspaced.test(word) ? literal : `(?<!${letter})${literal}(?!${letter})`;
  });
}

/** The text, with the search's words marked. */
function marked(text) {
  if (!patterns().length) return text;
  const pieces = text.split(new RegExp(`(${patterns().join("|")})`, "iu"));
  return pieces.map((piece, place) => (place % 2 ? html("mark", { class: "hit" }, piece) : piece));
}

const ownTexts = (item) => [data.ids[item], ...shownSystems().map((own) => own.captions[item])];
const searchedWords = () => patterns().map((pattern) => new RegExp(pattern, "iu"));

const captions = (item, spell = (text) => text) =>
  shownSystems().map((system) =>
    html("span", { class: "caption" }, dot(system), html("bdi", {}, spell(system.captions[item]))));

/** The references that hold searched words which the item's row would not otherwise show. */
function referencesFound(item) {
  const unseen = searchedWords().filter((word) => !ownTexts(item).some((text) => word.test(text)));
  const found = unseen.map((word) => data.references[item].find((text) => word.test(text)));
  return [...new Set(found)].map((text) =>
    html("span", { class: "caption even" },
      html("span", { class: "dot hollow", title: "A reference" }), html("bdi", {}, marked(text))));
}

let opening;

/** Opens an item at a click, unless the click turns out to be part of selecting text. */
const opener = (item) => ({ target }) => {
  const open = () => go({ item: data.ids[item] });
  clearTimeout(opening);
  if (target.closest("button")) open();
  else opening = setTimeout(() => getSelection().isCollapsed && open(), DOUBLE_CLICK_MS);
};
addEventListener("pointerdown", () => clearTimeout(opening));

const gainTone = (item) => tone(gain(item) * scaleOf(chosen.key).better);
const gainText = (item) => (gain(item) === 0 ? "tie" : signed(gain(item), chosen.key));

function extremes(system, sign) {
  const { better } = scaleOf(chosen.key);
  const lead = (item) => sign * (better || 1) * gain(item);
  const ahead = chosen.group.items.filter((item) => lead(item) > 0);
  ahead.sort((a, b) => lead(b) - lead(a));
  const claim = ` is ${better ? "ahead" : "higher"} on ${counted(ahead.length, "item")}`;
  return html("div", {},
    html("h3", {}, label(system), claim),
    ahead.slice(0, EXTREMES).map((item) =>
      html("div", { class: "extreme", title: data.ids[item], click: opener(item) },
        picture(item, "thumbnail"),
        html("span", { class: "captions" }, captions(item)),
        html("button", { class: "plain number" },
          html("b", { class: gainTone(item) }, gainText(item))))));
}

function drawExtremes() {
  if (!paired) return;
  const count = (wanted) => chosen.group.items.filter((item) => gain(item) === wanted).length;
  show("#extremes", extremes(chosen.system, 1), extremes(baseline, -1));
  show("#ties",
    `They tie on ${counted(count(0), "item")}`,
    scaleOf(chosen.key).factor > 1 && ", where the scores are under 0.05 apart",
    baseline.smoothed.has(chosen.key) && " or only smoothing keeps both above 0",
    count(null) > 0 ? `. A score is undefined on ${counted(count(null), "item")}.` : ".");
}

/** The list's columns. Those with a `value` hold numbers; the others are sorted by `text`. */
function columns() {
  return [
    { sort: "id", name: "Item", kind: "id", text: (item) => data.ids[item] },
    { sort: "caption", name: "Captions", kind: "captions", text: (item) => ownTexts(item).at(-1) },
    ...shownSystems().map((system) => ({
      sort: system === baseline ? "baseline" : "system",
      name: label(system),
      kind: "number",
      value: (item) => itemScore(system, item),
    })),
    ...(paired ? [{ sort: "difference", name: "Difference", kind: "number", value: gain }] : []),
  ];
}

function listItems() {
  const words = searchedWords();
  listed = chosen.group.items.filter((item) =>
    words.every((word) => [...ownTexts(item), ...data.references[item]].some((t) => word.test(t))));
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
  show("#count", found
    ? `${whole(start + 1)} to ${whole(end)} of ${counted(found, "item")}. Open one to see why.`
    : "No item has all of these as whole words.");
  one("#previous").disabled = start === 0;
  one("#next").disabled = end === found;
}

const pageField = (page) => (page ? page + 1 : null);

function turnTo(page) {
  adjust({ page: pageField(page) });
  one("#list").scrollIntoView();
}

/** Opens the item before or after the open one, and turns the list's page to follow. */
function stepItem(step) {
  const place = listed.indexOf(chosen.item) + step;
  adjust({ item: data.ids[listed[place]], page: pageField(Math.floor(place / PAGE)) });
}
