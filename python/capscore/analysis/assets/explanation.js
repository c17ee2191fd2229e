// One item, opened: its references, and what each system's scores are made of.

const SHARES_SHOWN = 8;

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
  meteor: (part) => [alignment(part), looseMatches(part)],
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

const details = (part) => [html("p", { class: "note" }, part.summary), DETAILS[part.kind]?.(part)];

function metricPart(system, item, { keys }, part) {
  const scores = keys.map((key) =>
    html("span", {},
      html("span", { class: "key" }, key), " ", score(system.items[key][item], key)));
  return html("section", { class: "part", style: system.style },
    html("h3", {}, dot(system), scores), details(part));
}

async function drawItem() {
  const [dialog, item] = [one("#item"), chosen.item];
  if (item < 0) return dialog.close();
  const parts = await explanationsOf(item);
  if (item !== chosen.item) return;
  const sides = (draw) => html("div", { class: "sides" }, shownSystems().map(draw));
  const references = data.references[item].map((text) => html("li", { dir: "auto" }, marked(text)));
  const isChosen = ({ keys }) => keys.includes(chosen.key);
  const metrics = [...data.metrics].sort((a, b) => isChosen(b) - isChosen(a));
  const sections = metrics.map((metric) =>
    sides((system) =>
      metricPart(system, item, metric, parts[system.place][data.metrics.indexOf(metric)])));
  const place = listed.indexOf(item);
  one("#item-previous").disabled = place < 1;
  one("#item-next").disabled = place < 0 || place === listed.length - 1;
  show("#item-title", `Item ${data.ids[item]}`);
  show("#item-names", shownSystems().map((system) => html("b", {}, label(system))));
  show("#explanation",
    html("div", { class: "scene" },
      picture(item),
      references.length > 0 &&
        html("div", {}, html("h3", {}, "References"), html("ol", {}, references))),
    sides((system) =>
      html("div", { class: "said", style: system.style },
        html("h3", {}, system.name, tag(system)),
        html("p", { dir: "auto" }, marked(system.captions[item])))),
    sections);
  if (!dialog.open) dialog.showModal();
  dialog.scrollTop = 0;
  sections[0].querySelector("h3").scrollIntoView({ block: "nearest" });
}
