// The items: those on which two systems differ most, and the list of all.

const PAGE = 25;
const EXTREMES = 5;

const listing = { sort: null, descending: false, page: 0, items: everyItem };
const collator = new Intl.Collator("en", { numeric: true });
let searchable;

const captions = (item) => shownSystems().map((system) => caption(system, item));

function extremes(system, sign) {
  const ahead = everyItem.filter((item) => sign * gain(item) > 0);
  ahead.sort((a, b) => sign * (gain(b) - gain(a)));
  return html("div", {},
    html("h3", {}, dot(system), `${system.name} is ahead on ${counted(ahead.length, "item")}`),
    ahead.slice(0, EXTREMES).map((item) =>
      html("button", { class: "plain extreme", title: data.ids[item], click: () => openItem(item) },
        picture(item, "thumbnail"),
        html("span", { class: "captions" }, captions(item)),
        html("b", { class: `number ${tone(gain(item))}` }, signed(gain(item))))));
}

function drawExtremes() {
  if (paired) show("#extremes", extremes(chosen.system, 1), extremes(baseline, -1));
}

/** The list's columns. Those with a `value` hold numbers; the others are sorted by `text`. */
function columns() {
  return [
    { name: "Item", kind: "id", text: (item) => data.ids[item] },
    { name: "Captions", kind: "captions", text: (item) => chosen.system.captions[item] },
    ...shownSystems().map((system) => ({
      name: [dot(system), system.name],
      kind: "number",
      value: (item) => system.items[chosen.key][item],
    })),
    ...(paired ? [{ name: "Difference", kind: "number", value: gain }] : []),
  ];
}

function matching(query) {
  const words = query.toLowerCase().split(/\s+/).filter(Boolean);
  if (!words.length) return [...everyItem];
  searchable ??= everyItem.map((item) => {
    const said = data.systems.map((system) => system.captions[item]);
    return [data.ids[item], ...said, ...data.references[item]].join("\n").toLowerCase();
  });
  return everyItem.filter((item) => words.every((word) => searchable[item].includes(word)));
}

/** Searches and sorts again, and shows the first page. */
function drawItems() {
  const sign = listing.descending ? -1 : 1;
  const { value, text } = columns()[listing.sort] ?? {};
  listing.items = matching(one("#search").value);
  if (value) listing.items.sort((a, b) => sign * (value(a) - value(b)));
  if (text) listing.items.sort((a, b) => sign * collator.compare(text(a), text(b)));
  all("#items th").forEach((header, place) => {
    const order = listing.descending ? "descending" : "ascending";
    header.ariaSort = place === listing.sort ? order : null;
  });
  turnTo(0);
}

function drawItemHeaders() {
  const headers = columns().map(({ name, kind, value }, place) => {
    const click = () => {
      listing.descending = listing.sort === place ? !listing.descending : Boolean(value);
      listing.sort = place;
      drawItems();
    };
    return html("th", { class: kind, click }, html("button", { class: "plain" }, name));
  });
  show("#items thead", html("tr", {}, headers));
}

function itemRow(item) {
  return html("tr", { click: () => openItem(item) },
    html("td", { class: "id" },
      html("button", { class: "plain" }, picture(item, "thumbnail"), data.ids[item])),
    html("td", { class: "captions" }, captions(item)),
    shownSystems().map((system) =>
      html("td", { class: "number" }, score(system.items[chosen.key][item]))),
    paired && html("td", { class: `number ${tone(gain(item))}` }, signed(gain(item))));
}

function turnTo(page) {
  const found = listing.items.length;
  const [start, end] = [page * PAGE, Math.min((page + 1) * PAGE, found)];
  listing.page = page;
  show("#items tbody", listing.items.slice(start, end).map(itemRow));
  show("#count", found
    ? `${whole(start + 1)} to ${whole(end)} of ${counted(found, "item")}. Open one to see why.`
    : "No item has all of these words.");
  one("#previous").disabled = page === 0;
  one("#next").disabled = end === found;
}
