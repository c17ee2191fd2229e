// Draws the page and connects its controls.

function drawCharts() {
  drawScoreChart();
  drawLengthChart();
}

function drawChosen() {
  for (const select of all("select.metric")) select.value = chosen.key;
  drawScores();
  drawCharts();
  drawExtremes();
  drawItemHeaders();
  drawItems();
}

function offer(selector, options, choose) {
  const change = (event) => {
    choose(event.target.selectedIndex);
    drawChosen();
  };
  for (const select of all(selector)) {
    fill(select, { change }, options.map((name) => html("option", { value: name }, name)));
  }
}

offer("select.metric", data.keys, (place) => (chosen.key = data.keys[place]));
offer("select.system", data.systems.slice(1).map(({ name }) => name), (place) => {
  chosen.system = data.systems[place + 1];
});
for (const part of all("[data-needs]")) part.hidden = data.systems.length < part.dataset.needs;

one("#search").addEventListener("input", drawItems);
one("#previous").addEventListener("click", () => turnTo(listing.page - 1));
one("#next").addEventListener("click", () => turnTo(listing.page + 1));
one("#item").addEventListener("click", ({ target, clientX, clientY }) => {
  const { left, right, top, bottom } = one("#item").getBoundingClientRect();
  const inside = left <= clientX && clientX <= right && top <= clientY && clientY <= bottom;
  if (target === one("#item") && !inside) target.close();
});
addEventListener("resize", drawCharts);

show("#facts", [
  counted(data.ids.length, "item"),
  counted(sum(data.references.map(({ length }) => length)), "reference"),
  counted(data.resamples, "resample"),
].join(" · "));
show("#signature", data.signature);
one("main").hidden = false;
drawCategories();
drawChosen();
