// Drawings of words in boxes: SPICE's scene graphs and METEOR's alignment.

const BOX = { height: 21, row: 26, padding: 7 };

// An alignment that would have to shrink below this scale is turned upright, unless it is too tall.
const LEAST_SCALE = 0.85;
const MOST_UPRIGHT_WORDS = 30;

const ruler = document.createElement("canvas").getContext("2d");
ruler.font = `600 12.5px ${getComputedStyle(document.body).fontFamily}`;

const boxWidth = (text, padding = BOX.padding) => ruler.measureText(text).width + 2 * padding;

function box({ text, x, y, width, kind, title }, radius = 5) {
  return svg("g", { class: kind },
    title && svg("title", {}, title),
    svg("rect", { x, y: y - BOX.height / 2, width, height: BOX.height, rx: radius }),
    svg("text", { x: x + width / 2, y }, text));
}

/** A path from left to right that leaves and arrives level. */
function curve(left, from, right, to) {
  const half = (left + right) / 2;
  return `M${left},${from}C${half},${from} ${half},${to} ${right},${to}`;
}

/** A drawing that shrinks to fit, down to two thirds of its size, and then scrolls. */
function drawing(width, height, label, ...content) {
  const viewBox = `-1 0 ${width + 2} ${height}`;
  const style = `width: clamp(${(2 * width) / 3}px, 100%, ${width + 2}px)`;
  return html("div", { class: "scroll" },
    svg("svg", { class: "drawing", viewBox, style, role: "img", "aria-label": label }, content));
}

/**
 * Three columns: objects, their attributes and relations, and the objects that those lead to.
 * `otherwise` is the state of the `others`, the tuples that are not matched.
 */
function sceneGraph(matched, others, otherwise) {
  const entries = [...matched, ...others].map((tuple, at) => ({ tuple, hit: at < matched.length }));
  if (!entries.length) return html("p", { class: "note" }, "No tuples.");
  const state = (entry) => (entry?.hit ? "matched" : otherwise);
  const objects = new Map(entries.filter((e) => e.tuple.length === 1).map((e) => [e.tuple[0], e]));
  const facts = entries.filter(({ tuple }) => tuple.length > 1);
  const node = (text, kind) => ({ text, kind, width: boxWidth(text), links: [] });
  const object = (column, name) => {
    if (!column.has(name)) column.set(name, node(name, `object ${state(objects.get(name))}`));
    return column.get(name);
  };

  const [subjects, targets] = [new Map(), new Map()];
  for (const fact of facts.sort((a, b) => a.tuple.length - b.tuple.length)) {
    const [subject, property, target] = fact.tuple;
    const link = node(property, `${target ? "relation" : "attribute"} ${state(fact)}`);
    Object.assign(link, { title: fact.tuple.join(" · "), state: state(fact) });
    link.from = object(subjects, subject);
    link.to = target && object(targets, target);
    for (const end of [link.from, link.to]) end?.links?.push(link);
  }
  for (const name of objects.keys()) if (!targets.has(name)) object(subjects, name);

  const links = [...subjects.values()].flatMap((subject) => subject.links);
  const middle = (own) => sum(own.links.map((link) => link.y)) / own.links.length;
  let height = 0;
  const nextRow = () => (height += BOX.row) - BOX.row / 2;
  for (const subject of subjects.values()) {
    for (const link of subject.links) link.y = nextRow();
    subject.y = subject.links.length ? middle(subject) : nextRow();
  }
  let free = 0;
  for (const target of [...targets.values()].sort((a, b) => middle(a) - middle(b))) {
    target.y = Math.max(middle(target), free);
    free = target.y + BOX.row;
  }

  let width = 0;
  const columns = [[...subjects.values()], links, [...targets.values()]].filter((c) => c.length);
  columns.forEach((column, place) => {
    const [x, widest] = [width + (place ? 48 : 0), largest(column.map((own) => own.width))];
    for (const own of column) Object.assign(own, { x, width: widest });
    width = x + widest;
  });
  const edge = (from, to, kind) =>
    svg("path", { class: kind, d: curve(from.x + from.width, from.y, to.x, to.y) });
  return drawing(width, Math.max(height, free - BOX.row / 2), "Scene graph",
    links.map((link) => [
      edge(link.from, link, link.state),
      link.to ? edge(link, link.to, link.state) : null,
    ]),
    columns.flat().map((own) => box(own, own.from ? BOX.height / 2 : 4)));
}

/** METEOR's two sentences, with a curve for each match: in rows, or in columns if those fit. */
function alignment(part) {
  const matches = part.chunks.flatMap((own, place) =>
    own.map((match) => ({ ...match, chunk: place + 1 })));
  const words = (side) => {
    let last = null;
    return part[`${side}_words`].map((text, place) => {
      const match = matches.find(({ [side]: [start, end] }) => start <= place && place < end);
      // The words of a chunk touch, and chunks stand apart.
      const gap = place && (!match || match.chunk !== last) ? 5 : 0;
      const title = match && `${match.module}, chunk ${match.chunk}`;
      last = match?.chunk;
      return { text, gap, kind: match?.module, title };
    });
  };
  const labels = ["candidate", `reference ${part.reference + 1}`];
  return fitted((room) => {
    const sentences = [words("candidate"), words("reference")];
    const length = largest(sentences.map((own) => sum(own.map((w) => w.gap + wordWidth(w)))));
    const longest = largest(sentences.map((own) => own.length));
    const isUpright = length > room / LEAST_SCALE && longest <= MOST_UPRIGHT_WORDS;
    return html("div", { class: `alignment ${isUpright ? "columns" : "rows"}` },
      html("span", { class: "note" }, labels[0]),
      isUpright ? inColumns(sentences, matches, room) : inRows(sentences, matches),
      html("span", { class: "note" }, labels[1]));
  });
}

const wordWidth = ({ text }) => boxWidth(text, 2);

function inRows([ours, theirs], matches) {
  for (const [words, y] of [[ours, 11], [theirs, 71]]) {
    let x = 0;
    for (const word of words) {
      Object.assign(word, { x: x + word.gap, y, width: wordWidth(word) });
      x = word.x + word.width;
    }
  }
  const right = (word) => word.x + word.width;
  const centre = (words, [start, end]) => (words[start].x + right(words[end - 1])) / 2;
  const curves = matches.map((match) => {
    const [from, to] = [centre(ours, match.candidate), centre(theirs, match.reference)];
    return svg("path", { class: match.module, d: `M${from},22C${from},41 ${to},41 ${to},60` });
  });
  const words = [...ours, ...theirs];
  return drawing(largest(words.map(right)), 83, "Alignment", curves, words.map((w) => box(w, 2)));
}

function inColumns([ours, theirs], matches, room) {
  const words = [...ours, ...theirs];
  const width = Math.max(90, largest(words.map(wordWidth)));
  const [left, right] = [width, Math.max(room - width, width + 40)];
  for (const [own, x] of [[ours, 0], [theirs, right]]) {
    let y = -BOX.height / 2;
    for (const word of own) {
      y += word.gap + BOX.height;
      Object.assign(word, { x, y, width });
    }
  }
  const centre = (own, [start, end]) => (own[start].y + own[end - 1].y) / 2;
  const curves = matches.map((match) => {
    const [from, to] = [centre(ours, match.candidate), centre(theirs, match.reference)];
    return svg("path", { class: match.module, d: curve(left, from, right, to) });
  });
  const height = largest(words.map(({ y }) => y)) + BOX.height / 2;
  return drawing(right + width, height, "Alignment", curves, words.map((word) => box(word, 2)));
}
