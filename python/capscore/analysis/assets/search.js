// Finding items by words and quoted phrases.

const UNSPACED = /[\p{sc=Han}\p{sc=Hira}\p{sc=Kana}\p{sc=Thai}\p{sc=Laoo}\p{sc=Khmr}\p{sc=Mymr}]/u;
const LETTER = `(?!${UNSPACED.source})[\\p{L}\\p{N}\\p{M}]`;
const APOSTROPHES = /['‘’ʼ]/g;
const TERM = /["“”„](?<phrase>[^"“”„]*)(?<end>["“”„])?|[^\s"“”„]+/g;

// English endings of a singular and its plural, which are tried in both directions.
const ENDINGS = [
  ["", "s"], ["y", "ies"], ["f", "ves"], ["fe", "ves"], ["man", "men"], ["child", "children"],
  ...["s", "x", "z", "ch", "sh", "o"].map((end) => [end, `${end}es`]),
  ["person", "people"], ["foot", "feet"], ["tooth", "teeth"], ["goose", "geese"], ["mouse", "mice"],
].flatMap(([singular, plural]) => [[singular, plural], [plural, singular]]);

// Shorter words have no other number, so that "as" does not find "a", nor "his" "hi".
const SHORTEST_NOUN = 3;

/** An expression for each term of the search, and whether the last matches beginnings of words. */
let [sought, isUnfinished] = [[], false];

/** A word, and what it would be in the singular and the plural. */
function numbersOf(word) {
  const others = ENDINGS.filter(([end]) => word.toLowerCase().endsWith(end))
    .map(([end, other]) => word.slice(0, word.length - end.length) + other);
  const isNoun = ({ length }) => length >= SHORTEST_NOUN;
  return /[a-z]$/i.test(word) && isNoun(word) ? [word, ...others.filter(isNoun)] : [word];
}

/** The words that a beginning inside an ending leads to: "puppi" is on its way to "puppies". */
const completions = (start) =>
  ENDINGS.flatMap(([end]) =>
    [...end].map((_, typed) => [end.slice(0, typed), end.slice(typed)])
      .filter(([typed, rest]) => start.toLowerCase().endsWith(typed) && (typed || rest === "s"))
      .map(([, rest]) => start + rest));

const literal = (text) =>
  text.replace(/[\\^$.*+?()[\]{}|]/g, "\\$&").replace(APOSTROPHES, APOSTROPHES.source);

/** A term matches whole words, but an `open` one may end anywhere, as may unspaced scripts. */
function expression({ words, isQuoted }, open) {
  const either = (forms) => `(?:${[...new Set(forms)].map(literal).join("|")})`;
  const spelled = isQuoted
    ? words.map(literal).join("[\\s\\p{P}]+")
    : either(open ? words : numbersOf(words[0]));
  if (words.some((word) => UNSPACED.test(word))) return new RegExp(spelled, "iu");
  const completed = open && !isQuoted
    ? `|${either([...numbersOf(words[0]), ...completions(words[0]).flatMap(numbersOf)])}`
    : "";
  const ending = open ? `(?:${LETTER})*` : "";
  return new RegExp(`(?<!${LETTER})(?:${spelled}${ending}${completed})(?!${LETTER})`, "iu");
}

function termsOf(query) {
  const terms = [...query.matchAll(TERM)].map(({ 0: text, groups: { phrase, end }, index }) => ({
    words: (phrase ?? text).split(/\s+/).filter(Boolean),
    isQuoted: phrase != null,
    mayGoOn: !end && /\S$/.test(text) && index + text.length === query.length,
  }));
  return terms.filter(({ words }) => words.length);
}

/**
 * The items whose texts have every term. While the last word is being typed it may be no word yet,
 * so if nothing has it whole, it is taken as a beginning.
 */
function search(query, items, textsOf) {
  const terms = termsOf(query);
  const find = (open) => {
    isUnfinished = open;
    sought = terms.map((term) => expression(term, open && term.mayGoOn));
    return items.filter((item) => sought.every((own) => textsOf(item).some((t) => own.test(t))));
  };
  const found = find(false);
  return found.length || !terms.at(-1)?.mayGoOn ? found : find(true);
}

/** The text, with what the search finds marked. */
function marked(text) {
  if (!sought.length) return text;
  const pieces = text.split(new RegExp(`(${sought.map(({ source }) => source).join("|")})`, "iu"));
  return pieces.map((piece, place) => (place % 2 ? html("mark", { class: "hit" }, piece) : piece));
}
