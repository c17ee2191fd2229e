// Draws the page and connects its controls.

let drawn = {};

function drawChoices(isNewView) {
  const rivals = rivalsOf(chosen.baseline);
  for (const select of all(".system, .switch")) {
    if (isNewView) select.replaceChildren(...options(names(rivals)));
    select.selectedIndex = rivals.indexOf(chosen.system);
  }
  one("select.against").selectedIndex = chosen.view.place;
  one("select.metric").value = chosen.key;
  one("select.group").selectedIndex = 1 + data.groups.indexOf(chosen.group);
  if (one("#search").value !== chosen.search) one("#search").value = chosen.search;
  const lacking = unknownFields.map((field) =>
    `no ${field === "against" ? "baseline" : field} “${address().get(field)}”`);
  show("#unknown", lacking.length > 0 && `This report has ${inWords(lacking)}.`);
}

/** Draws all that depends on the systems, the key and the group, apart from the list of items. */
function drawSubject() {
  for (const slot of all(".chosen-key")) slot.textContent = chosen.key;
  for (const slot of all(".chosen-baseline")) slot.textContent = chosen.baseline.name;
  for (const slot of all(".chosen-group")) {
    slot.textContent = chosen.group === data.overall ? "" : ` in ${chosen.group.name}`;
  }
  drawScores();
  drawOverviews();
  drawDiagnosis();
  drawScoreChart();
  drawLengthChart();
  drawCategories();
  if (paired) {
    listExtremes();
    drawExtremes();
  }
}

/** Brings the page in line with the address, drawing only the parts that have changed. */
function draw() {
  readAddress();
  const before = drawn;
  drawn = { ...chosen };
  const anyNew = (...fields) => fields.some((field) => chosen[field] !== before[field]);
  const subject = anyNew("key", "view", "system", "group");
  const list = subject || anyNew("search", "sort", "descending");
  drawChoices(anyNew("view"));
  if (subject) drawSubject();
  if (list) listItems();
  if (list || anyNew("page")) drawItems();
  if (list || anyNew("item", "side")) drawItem();
  // Only now has every card its final width.
  if (subject) fit();
  // The browser first restores the scroll position, if this is a step back in its history.
  if (before.item >= 0 && chosen.item < 0) setTimeout(focusClosed, 0, before);
}

const options = (values, texts = values) =>
  values.map((value, place) => html("option", { value }, texts[place]));

function offer(selector, choices, choose) {
  fill(one(selector), { change: (event) => choose(event.target.selectedIndex) }, choices);
}

const rivalAt = (place) => rivalsOf(chosen.baseline)[place].name;
const viewNames = data.views.map((view) => `${view.name} (${role(view)})`);
offer("select.system", [], (place) => go({ system: rivalAt(place), page: null }));
offer("select.switch", [], (place) => adjust({ system: rivalAt(place) }));
offer("select.against", options(names(data.views), viewNames), (place) =>
  go({ against: data.views[place].name, page: null }));
offer("select.metric", options(data.keys), (place) => go({ metric: data.keys[place], page: null }));
offer("select.group", options(["All items", ...names(data.groups)]), (place) =>
  go({ group: data.groups[place - 1]?.name, page: null }));
for (const part of all("[data-needs]")) part.hidden = data.systems.length < part.dataset.needs;
for (const part of all(".grouped")) part.hidden = !data.groups.length;
one("#against").hidden = data.views.length < 2;
one("#show-best").hidden = data.views.length < 2;
one("#best").hidden = data.ranking.length < 3;
if (data.ranking.length >= 3) show("#lead", lead());

const on = (selector, event, act) => one(selector).addEventListener(event, act);
on("#show-best", "click", () =>
  go({ against: data.views.at(-1).name, system: null, metric: null, group: null, page: null }));
on("#search", "input", ({ target }) => adjust({ search: target.value || null, page: null }));
on("#previous", "click", () => turnTo(chosen.page - 1));
on("#next", "click", () => turnTo(chosen.page + 1));
on("#item-previous", "click", () => stepItem(-1));
on("#item-next", "click", () => stepItem(1));
on("#item-close", "click", () => one("#item").close());
on("#item", "close", () => chosen.item >= 0 && !one("#item").open && closeItem());

// A click beside the item closes it, but not the end of a drag that began in its text.
let pressedBeside = false;
function isBeside({ target, clientX, clientY }) {
  const { left, right, top, bottom } = one("#item").getBoundingClientRect();
  const inside = left <= clientX && clientX <= right && top <= clientY && clientY <= bottom;
  return target === one("#item") && !inside;
}
on("#item", "pointerdown", (event) => (pressedBeside = isBeside(event)));
on("#item", "click", (event) => pressedBeside && isBeside(event) && one("#item").close());

// The menus and an item's header stay on top, and a browser takes what lies under them for visible.
addEventListener("focusin", ({ target }) => {
  const isInItem = one("#item").contains(target);
  const bar = one(isInItem ? "#item header" : ".choices");
  if (bar.contains(target) || target === one("#item") || !target.matches(":focus-visible")) return;
  requestAnimationFrame(() => {
    const covered = bar.getBoundingClientRect().bottom + 8 - target.getBoundingClientRect().top;
    if (covered > 0) (isInItem ? one("#item") : window).scrollBy(0, -covered);
  });
});

addEventListener("resize", fit);
addEventListener("popstate", draw);
addEventListener("pageshow", draw);

show("#facts", [
  counted(data.ids.length, "item"),
  counted(sum(data.references.map(({ length }) => length)), "reference"),
  counted(data.resamples, "resample"),
].join(" · "));
show("#signature", data.signature);
one("main").hidden = false;

// After a link to an item, too, Back leads to the list.
const [item, side] = ["item", "side"].map((field) => address().get(field));
if (!history.state && data.ids.includes(item)) {
  history.replaceState({}, "", changed(NO_ITEM));
  go({ item, side });
} else {
  draw();
}
