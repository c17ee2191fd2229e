//! Where in a sentence a row can be part of a whole tree.
//!
//! Most states need a few words beside them: a partial state its other children, and a noun phrase
//! under a preposition that preposition. In a caption, that rules out a third of the chart.

use std::ops::Range;

use serde::{Deserialize, Serialize};

use super::recipes::{Recipe, Row, UNLIMITED, Widths, at};

/// How many words there can be around a span.
#[derive(Clone, Copy, PartialEq, Serialize, Deserialize)]
pub struct Margins {
    before: Widths,
    after: Widths,
    /// The fewest on both sides together.
    around: u16,
}

impl Margins {
    /// Those of a row that no tree has.
    const UNUSED: Self = Self {
        before: Widths::NONE,
        after: Widths::NONE,
        around: UNLIMITED,
    };
    const ANY: Self = Self {
        before: Widths(0, UNLIMITED),
        after: Widths(0, UNLIMITED),
        around: 0,
    };
    const WHOLE: Self = Self {
        before: Widths(0, 0),
        after: Widths(0, 0),
        around: 0,
    };

    /// Where a span of `width` can start, in sentences of these lengths.
    #[inline(always)]
    pub fn starts(self, width: usize, shortest: usize, longest: usize) -> Range<usize> {
        if width + at(self.around) > longest {
            return 0..0;
        }
        let first = at(self.before.0).max(shortest.saturating_sub(width + at(self.after.1)));
        first..1 + at(self.before.1).min(longest - width - at(self.after.0))
    }

    /// The margins of a child, whose sibling is of `widths`.
    fn beside(mut self, widths: Widths, on_left: bool) -> Self {
        let side = if on_left {
            &mut self.before
        } else {
            &mut self.after
        };
        *side = Widths(side.0 + widths.0, UNLIMITED);
        self.around += widths.0;
        self
    }

    fn or(self, other: Self) -> Self {
        Self {
            before: self.before.or(other.before),
            after: self.after.or(other.after),
            around: self.around.min(other.around),
        }
    }
}

/// Each row's margins. A span within them is made only of spans within theirs.
///
/// `unary` holds further parents and children over one span, which the replay reads.
pub fn margins(
    recipes: &[Recipe],
    widths: &[Widths],
    roots: impl Iterator<Item = Row>,
    unary: &[(Row, Row)],
) -> Vec<Margins> {
    let start = |recipe: &Recipe| recipe.tag.map_or(Margins::UNUSED, |_| Margins::ANY);
    let mut margins: Vec<_> = recipes.iter().map(start).collect();
    roots.for_each(|root| margins[at(root)] = margins[at(root)].or(Margins::WHOLE));
    loop {
        let before = margins.clone();
        let mut widen = |row: Row, by: Margins| margins[at(row)] = margins[at(row)].or(by);
        let used = (recipes.iter().zip(&before)).filter(|(_, own)| **own != Margins::UNUSED);
        for (recipe, &own) in used {
            for pair in &recipe.pairs {
                widen(pair.left, own.beside(widths[at(pair.right)], false));
                widen(pair.right, own.beside(widths[at(pair.left)], true));
            }
            recipe.copies.iter().for_each(|copy| widen(copy.0, own));
        }
        for &(parent, child) in unary {
            widen(child, before[at(parent)]);
        }
        if margins == before {
            return margins;
        }
    }
}
