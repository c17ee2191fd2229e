//! Runs of words that stand twice in a sentence. A score depends only on the words that it spans.

use super::tree::Node;

/// Prose seldom has this many words twice.
const LOOP: u16 = 12;

/// For each place, the earliest one from which most words are the same, and how many those are.
pub struct Repeats(Vec<(u16, u16)>);

impl Repeats {
    /// The first word has tags of its own, so no run starts there.
    pub fn new(text: &[&str]) -> Self {
        let mut longest = vec![(0, 0); text.len()];
        for distance in 1..text.len() {
            let mut same = 0;
            for start in (distance + 1..text.len()).rev() {
                same = match text[start] == text[start - distance] {
                    true => same + 1,
                    false => 0,
                };
                if same >= longest[start].1 {
                    longest[start] = ((start - distance) as u16, same);
                }
            }
        }
        Self(longest)
    }

    pub fn is_loop(&self) -> bool {
        self.0.iter().any(|run| run.1 >= LOOP)
    }

    /// The same state over the first run of the same words.
    pub fn first(&self, mut node: Node) -> Node {
        let width = node.end - node.start;
        while let (start, same) = self.0[usize::from(node.start)]
            && same >= width
        {
            (node.start, node.end) = (start, start + width);
        }
        node
    }
}
