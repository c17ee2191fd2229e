// One item, opened: its references, and what each system's scores are made of.

const SHARES_SHOWN = 8;
const REFERENCES_SHOWN = 10;

async function explanationsOf(item) {
  const blocks = one("#explanations").textContent.split("\n");
  const packed = atob(blocks[Math.floor(item / data.block)]);
  const bytes = new Blob([Uint8Array.from(packed, (char) => char.charCodeAt(0))]);
  const text = bytes.stream().pipeThrough(new DecompressionStream("deflate"));
  return (await new Response(text).json())[item % data.block];
}

const line = (label, ...content) =>
  html("div", { class: "line" }, html("span", {}, label), html("div", {}, content));

const chip = (text, kind) => html("span", { class: `chip ${kind}`, title: kind }, text);
const chips = (list) => html("div", { class: "chips" }, list);

function bleuOrder({ n, matched, total, ngrams }) {
  const shown = ngrams.filter((own) => own.matched || n === 1).map((own) => {
    if (!own.matched) return chip(own.ngram, "extra");
    if (own.matched < own.count) {
      return chip(`${own.ngram} ×${own.count}, clipped to ${own.matched}`, "clipped");
    }
    return chip(own.count > 1 ? `${own.ngram} ×${own.count}` : own.ngram, "matched");
  });
  return line(`${n}-grams ${matched}/${total}`, chips(shown));
}

function subsequence({ tokens, pairs }, place) {
  const used = new Set(pairs.map(([, theirs]) => theirs));
  const marked = tokens.map((token, at) => [used.has(at) ? html("mark", {}, token) : token, " "]);
  return line(`ref. ${place + 1}: ${pairs.length}/${tokens.length}`, marked);
}

function looseMatches(part) {
  const words = (match, side) => part[`${side}_words`].slice(...match[side]).join(" ");
  const spelled = (match) => `${words(match, "candidate")} ≈ ${words(match, "reference")}`;
  return ["stem", "synonym", "paraphrase"].map((module) => {
    const found = part.chunks.flat().filter((match) => match.module === module);
    return found.length > 0 && line(module, found.map(spelled).join(", "));
  });
}

const alignmentKey = () =>
  html("div", { class: "chips alignment-key" },
    html("span", { class: "chip matched" }, "the same word"),
    html("span", { class: "chip clipped" }, "stem, synonym or paraphrase"),
    html("span", { class: "chip even" }, "no match"),
    html("span", { class: "chip even" }, "Touching words are one chunk."));

function shares({ ngrams }) {
  const rest = ngrams.slice(SHARES_SHOWN);
  const rows = ngrams.slice(0, SHARES_SHOWN);
  const most = largest(rows.map((row) => row.score));
  const share = (text, width, value, remark) =>
    html("div", { class: "share" },
      text,
      html("div", {}, html("div", { class: "fill", style: `width: ${percent(width)}` })),
      html("span", { class: "number" }, score(value)),
      html("span", { class: "note" }, remark));
  const others = html("span", { class: "even" }, counted(rest.length, "more n-gram"));
  return [
    rows.map((row) =>
      share(html("span", {}, row.ngram), row.score / most, row.score, `idf ${row.idf.toFixed(1)}`)),
    rest.length > 0 && share(others, 0, sum(rest.map((row) => row.score))),
  ];
}

function toggleBothSides({ target }) {
  for (const own of target.closest(".sides").querySelectorAll("details")) own.open = target.open;
}

const DETAILS = {
  bleu: (part) => part.orders.map(bleuOrder),
  "rouge-n": (part) =>
    part.references.map(({ matched, total }, place) =>
      line(`ref. ${place + 1}`, `${matched} of its ${total} are matched`)),
  "rouge-l": (part) => part.references.map(subsequence),
  meteor: (part) => [alignment(part), alignmentKey(), looseMatches(part)],
  cider: shares,
  spice: (part) => [
    html("h4", {}, "The candidate's scene graph: matched, and extra (red, dashed)"),
    sceneGraph(part.matched, part.extra, "extra"),
    html("details", { toggle: toggleBothSides },
      html("summary", {}, "The references' scene graph: matched, and missed (dashed)"),
      sceneGraph(part.found, part.missed, "missed")),
  ],
  spider: (part) => [details(part.spice), details(part.cider)],
};

/** The caption with the words that a metric marks, each followed by its notes. */
const markedCaption = (pieces) =>
  html("p", { class: "marks", dir: "auto" },
    pieces.map(([text, isMarked, notes]) => [
      isMarked ? html("mark", {}, text) : text,
      notes.map((note) => html("bdi", { class: "tag" }, note)),
    ]));

const details = (part) => [
  part.summary && html("p", { class: "note" }, part.summary),
  part.marks && markedCaption(part.marks),
  part.lines?.map(([name, text]) => (name ? line(name, text) : html("p", { class: "note" }, text))),
  DETAILS[part.kind]?.(part),
];

const keyAndScore = (system, item, key) =>
  html("span", {}, html("span", { class: "key" }, key), " ", score(system.items[key][item], key));

const metricPart = (system, item, { keys }, part) =>
  html("section", { class: "part", style: system.style },
    owner(system),
    html("h3", {}, dot(system), keys.map((key) => keyAndScore(system, item, key))),
    details(part));

/** A video may have dozens, so those past the first few are folded away. */
function referenceList(item) {
  const rows = data.references[item].map((text) => html("li", { dir: "auto" }, marked(text)));
  const rest = rows.splice(REFERENCES_SHOWN);
  const isSought = rest.some((row) => row.querySelector("mark"));
  return rows.length > 0 && html("div", {},
    html("h3", {}, "References"),
    html("ol", {}, rows),
    rest.length > 0 && html("details", { open: isSought ? "" : null },
      html("summary", {}, counted(rest.length, "more reference")),
      html("ol", { start: rows.length + 1 }, rest)));
}

function drawItemHeader(item) {
  const [place, { length }] = [sequence().indexOf(item), sequence()];
  // A disabled button would drop the focus, so these only say that they are.
  one("#item-previous").setAttribute("aria-disabled", place < 1);
  one("#item-next").setAttribute("aria-disabled", place === length - 1);
  show("#item-title", `Item ${data.ids[item]}`);
  show("#item-place",
    place < 0 ? `Not among the ${whole(length)}` : `${whole(place + 1)} of ${whole(length)}`,
    chosen.side ? ` where ${leaderOf(chosen.side).name} ${leads()}` : " in the list");
  show("#item-names", shownSystems().map((system) => html("b", {}, label(system))));
}

async function drawItem() {
  const [dialog, item] = [one("#item"), chosen.item];
  if (item < 0) return dialog.close();
  const parts = await explanationsOf(item);
  if (item !== chosen.item) return;
  const isChosen = ({ keys }) => keys.includes(chosen.key);
  const metrics = [...data.metrics].sort((a, b) => isChosen(b) - isChosen(a));
  drawItemHeader(item);
  show("#explanation",
    html("div", { class: "scene" }, picture(item), referenceList(item)),
    sides((system) =>
      html("div", { class: "said", style: system.style },
        html("h3", {}, system.name, tag(system)),
        html("b", { class: "number" }, keyAndScore(system, item, chosen.key)),
        html("p", { dir: "auto" }, marked(system.captions[item])))),
    metrics.map((metric) =>
      sides((system) =>
        metricPart(system, item, metric, parts[system.place][data.metrics.indexOf(metric)]))));
  if (!dialog.open) dialog.showModal();
  dialog.scrollTop = 0;
  fit();
}
