//! Scene graphs: tuples merged by their WordNet synsets, in the order they come.

use std::sync::Arc;

use foldhash::HashMap;

use crate::lexicon::Lexicon;

/// One string of a tuple.
#[derive(Debug)]
pub struct Term {
    text: Box<str>,
    /// Sorted.
    synsets: Vec<u32>,
    /// A bit for each synset, or for the spelling if there is none. Most pairs differ here.
    mask: u128,
}

impl Term {
    fn new(text: &str, lexicon: &Lexicon) -> Self {
        let synsets = lexicon.synsets(&text.trim().to_lowercase().replace(' ', "_"));
        let bit = |number: u32| 1 << (number.wrapping_mul(0x9e37_79b9) >> 25);
        let mask = match synsets.is_empty() {
            true => bit(crc32fast::hash(text.as_bytes())),
            false => synsets.iter().fold(0, |mask, &number| mask | bit(number)),
        };
        Self {
            text: text.into(),
            synsets,
            mask,
        }
    }

    fn resembles(&self, other: &Self) -> bool {
        let shared = |number| other.synsets.binary_search(number).is_ok();
        self.mask & other.mask != 0 && (self.text == other.text || self.synsets.iter().any(shared))
    }
}

/// The strings that were merged as synonyms, oldest first.
#[derive(Debug, Default)]
pub struct Concept(Vec<Arc<Term>>);

impl Concept {
    pub fn strings(&self) -> impl Iterator<Item = &str> {
        self.0.iter().map(|term| &*term.text)
    }

    /// The string, if there is only one.
    pub fn only(&self) -> Option<&str> {
        self.strings().next().filter(|_| self.0.len() == 1)
    }

    /// Whether the two share a string or a synset.
    pub fn is_similar(&self, other: &Self) -> bool {
        other.0.iter().any(|term| self.resembles(term))
    }

    fn resembles(&self, term: &Term) -> bool {
        self.0.iter().any(|own| own.resembles(term))
    }

    /// The Jaccard index of this concept's synsets and those of `term`.
    fn overlap(&self, term: &Term) -> f64 {
        let mut own: Vec<_> = self.0.iter().flat_map(|own| &own.synsets).collect();
        own.sort_unstable();
        own.dedup();
        let shared = term
            .synsets
            .iter()
            .filter(|n| own.binary_search(n).is_ok())
            .count();
        shared as f64 / (own.len() + term.synsets.len() - shared) as f64
    }

    fn merge(&mut self, term: &Arc<Term>) {
        if !self.0.iter().any(|own| Arc::ptr_eq(own, term)) {
            self.0.push(term.clone());
        }
    }
}

/// An attribute of a node, or a relation that leads from it.
#[derive(Debug)]
pub struct Property {
    pub concept: Concept,
    /// The node that a relation leads to.
    pub object: Option<usize>,
}

#[derive(Debug, Default)]
pub struct Node {
    pub concept: Concept,
    pub properties: Vec<Property>,
}

#[derive(Debug, Default)]
pub struct SceneGraph {
    pub nodes: Vec<Node>,
}

/// A raw tuple.
#[derive(Debug, Clone, Copy)]
pub enum Fact<'a> {
    Object(&'a str),
    Attribute(&'a str, &'a str),
    Relation(&'a str, &'a str, &'a str),
}

/// Builds one graph after another, and looks each distinct string up once.
pub struct Builder<'a> {
    lexicon: &'a Lexicon,
    terms: HashMap<&'a str, Arc<Term>>,
    places: HashMap<&'a str, usize>,
    nodes: Vec<Node>,
}

impl<'a> Builder<'a> {
    pub fn new(lexicon: &'a Lexicon) -> Self {
        Self {
            lexicon,
            terms: HashMap::default(),
            places: HashMap::default(),
            nodes: Vec::new(),
        }
    }

    pub fn add(&mut self, fact: Fact<'a>) {
        match fact {
            Fact::Object(object) => _ = self.node(object),
            Fact::Attribute(object, attribute) => {
                let node = self.node(object);
                self.describe(node, attribute, None);
            }
            Fact::Relation(subject, relation, object) => {
                let (subject, object) = (self.node(subject), self.node(object));
                let relation = relation.strip_prefix("be ").unwrap_or(relation);
                self.describe(subject, relation, Some(object));
            }
        }
    }

    /// The graph of the facts added since the last call.
    pub fn finish(&mut self) -> SceneGraph {
        self.places.clear();
        let nodes = std::mem::take(&mut self.nodes);
        SceneGraph { nodes }
    }

    fn term(&mut self, text: &'a str) -> Arc<Term> {
        let new = || Arc::new(Term::new(text, self.lexicon));
        self.terms.entry(text).or_insert_with(new).clone()
    }

    /// The node that holds `text`, or else the closest in meaning, or else a new one.
    fn node(&mut self, text: &'a str) -> usize {
        if let Some(&place) = self.places.get(text) {
            return place;
        }
        let term = self.term(text);
        let concepts = self.nodes.iter().map(|node| &node.concept).enumerate();
        // Java breaks ties by memory address. Here the oldest node wins.
        let closest = concepts
            .filter(|(_, concept)| concept.resembles(&term))
            .map(|(place, concept)| (place, concept.overlap(&term)))
            .reduce(|best, next| if next.1 > best.1 { next } else { best });
        let place = closest.map_or(self.nodes.len(), |(place, _)| place);
        if closest.is_none() {
            self.nodes.push(Node::default());
        }
        self.nodes[place].concept.merge(&term);
        self.places.insert(text, place);
        place
    }

    fn describe(&mut self, node: usize, text: &'a str, object: Option<usize>) {
        let term = self.term(text);
        let properties = &mut self.nodes[node].properties;
        if (properties.iter())
            .any(|known| known.object == object && known.concept.only() == Some(text))
        {
            return;
        }
        let similar =
            |known: &&mut Property| known.object == object && known.concept.resembles(&term);
        match properties.iter_mut().find(similar) {
            Some(known) => known.concept.merge(&term),
            None => properties.push(Property {
                concept: Concept(vec![term]),
                object,
            }),
        }
    }
}
