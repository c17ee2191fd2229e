// How the captions are written. The sentences and tables are those that `capscore diagnose` prints.

const example = (id) =>
  html("button", { class: "plain example", click: () => go({ item: id }) }, id);

/** A panel's head and body. Of its columns of scores, only the chosen key's is shown. */
function panelParts({ headings, rows, scores }, rowName) {
  const isShown = (_, column) =>
    column > 0 && (!scores.includes(column) || headings[column] === chosen.key);
  const numbers = (tag, cells) =>
    cells.filter(isShown).map((cell) => html(tag, { class: "number" }, cell));
  return [
    html("thead", {}, html("tr", {}, html("th", {}, headings[0]), numbers("th", headings))),
    html("tbody", {}, rows.map(({ cells, examples }, place) => [
      html("tr", {}, html("th", { scope: "row" }, rowName(cells[0], place)), numbers("td", cells)),
      examples.length > 0 && html("tr", { class: "examples" },
        html("td", { colspan: 1 + cells.filter(isShown).length }, examples.map(example))),
    ])),
  ];
}

function drawDiagnosis() {
  const { overview, summaries, details: panels, note } = data.diagnosis;
  const hollow = html("span", { class: "dot hollow" });
  const writer = (name, place) =>
    data.systems[place] ? label(data.systems[place]) : [hollow, name];
  const kinds = [...panels[0].keys()].filter((kind) =>
    shownSystems().some((system) => panels[system.place][kind].rows.length));
  show("#diagnosed", chosen.group !== data.overall && ", on all items");
  show("#summaries", sides((system) =>
    html("div", { class: "summary" },
      html("h3", {}, label(system)),
      html("ul", {}, summaries[system.place].map((sentence) => html("li", {}, sentence))))));
  show("#figures", panelParts(overview, writer));
  show("#panels", kinds.map((kind) => sides((system) => {
    const panel = panels[system.place][kind];
    return html("div", {},
      owner(system),
      html("table", { class: "panel" }, panelParts(panel, (name) => html("bdi", {}, name))),
      !panel.rows.length && html("p", { class: "note" }, "There are none."));
  })));
  show("#diagnosis-note", note);
}
