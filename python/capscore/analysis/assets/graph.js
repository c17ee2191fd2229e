// Drawings of words in boxes: SPICE's scene graphs and METEOR's alignment.

const BOX = { height: 21, row: 26, padding: 7 };

const ruler = document.createElement("canvas").getContext("2d");
ruler.font = `600 12.5px ${getComputedStyle(document.body).fontFamily}`;

const boxWidth = (text, padding = BOX.padding) => ruler.measureText(text).width + 2 * padding;

function box({ text, x, y, width, kind, title }, radius = 5) {
  return svg("g", { class: kind },
    title && svg("title", {}, title),
    svg("rect", { x, y: y - BOX.height / 2, width, height: BOX.height, rx: radius }),
    svg("text", { x: x + width / 2, y }, text));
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
  const curve = (from, to, kind) => {
    const [start, end] = [from.x + from.width, to.x];
    const half = (start + end) / 2;
    const d = `M${start},${from.y}C${half},${from.y} ${half},${to.y} ${end},${to.y}`;
    return svg("path", { class: kind, d });
  };
  return drawing(width, Math.max(height, free - BOX.row / 2), "Scene graph",
    links.map((link) => [
      curve(link.from, link, link.state),
      link.to ? curve(link, link.to, link.state) : null,
    ]),
    columns.flat().map((own) => box(own, own.from ? BOX.height / 2 : 4)));
}

/** The candidate's words above the reference's, with a curve for each match. */
function alignment(part) {
  const matches = part.chunks.flatMap((own, place) =>
    own.map((match) => ({ ...match, chunk: place + 1 })));
  const row = (side, y) => {
    let [x, last] = [0, null];
    return part[`${side}_words`].map((text, place) => {
      const match = matches.find(({ [side]: [start, end] }) => start <= place && place < end);
      // The words of a chunk touch, and chunks stand apart.
      x += place && (!match || match.chunk !== last) ? 5 : 0;
      const title = match && `${match.module}, chunk ${match.chunk}`;
      const word = { text, x, y, width: boxWidth(text, 2), kind: match?.module, title };
      [x, last] = [x + word.width, match?.chunk];
      return word;
    });
  };
  const [ours, theirs] = [row("candidate", 11), row("reference", 71)];
  const right = (word) => word.x + word.width;
  const centre = (words, [start, end]) => (words[start].x + right(words[end - 1])) / 2;
  const curves = matches.map((match) => {
    const [from, to] = [centre(ours, match.candidate), centre(theirs, match.reference)];
    return svg("path", { class: match.module, d: `M${from},22C${from},41 ${to},41 ${to},60` });
  });
  const words = [...ours, ...theirs];
  return drawing(largest(words.map(right)), 83, "Alignment", curves, words.map((w) => box(w, 2)));
}
