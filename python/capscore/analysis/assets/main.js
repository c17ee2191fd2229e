// Draws the page and connects its controls.

let drawn = {};

function drawCharts() {
  drawScoreChart();
  drawLengthChart();
}

/** Brings the page in line with the address, drawing only the parts that have changed. */
function draw() {
  readAddress();
  const anyNew = (...fields) => fields.some((field) => chosen[field] !== drawn[field]);
  const [subject, list] = [anyNew("key", "system", "group"), anyNew("search", "sort", "descending")];
  one("select.metric").value = chosen.key;
  for (const select of all(".system, .switch")) select.selectedIndex = rivals.indexOf(chosen.system);
  one("select.group").selectedIndex = 1 + data.groups.indexOf(chosen.group);
  if (one("#search").value !== chosen.search) one("#search").value = chosen.search;
  if (subject) {
    for (const slot of all(".chosen-key")) slot.textContent = chosen.key;
    for (const slot of all(".chosen-group")) {
      slot.textContent = chosen.group === data.overall ? "" : ` in ${chosen.group.name}`;
    }
    drawScores();
    drawOverviews();
    drawCharts();
    drawCategories();
    drawExtremes();
  }
  if (subject || list) listItems();
  if (subject || list || anyNew("page")) drawItems();
  if (subject || list || anyNew("item")) drawItem();
  drawn = { ...chosen };
}

function offer(selector, names, choose) {
  const change = (event) => choose(event.target.selectedIndex);
  const options = names.map((name) => html("option", { value: name }, name));
  fill(one(selector), { change }, options);
}

const names = (list) => list.map(({ name }) => name);
offer("select.metric", data.keys, (place) => go({ metric: data.keys[place], page: null }));
offer("select.system", names(rivals), (place) => go({ system: rivals[place].name, page: null }));
offer("select.switch", names(rivals), (place) => adjust({ system: rivals[place].name }));
offer("select.group", ["All items", ...names(data.groups)], (place) =>
  go({ group: data.groups[place - 1]?.name, page: null }));
for (const part of all("[data-needs]")) part.hidden = data.systems.length < part.dataset.needs;
for (const part of all(".grouped")) part.hidden = !data.groups.length;

const on = (selector, event, act) => one(selector).addEventListener(event, act);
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
addEventListener("resize", drawCharts);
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
const linked = history.state ? null : address().get("item");
if (data.ids.includes(linked)) {
  history.replaceState({}, "", changed({ item: null }));
  go({ item: linked });
} else {
  draw();
}
