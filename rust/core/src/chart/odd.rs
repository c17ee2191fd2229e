//! Sentences that the usual chart fails on: their costs overflow, or their tags have no tree.
//!
//! Each failure costs a whole chart. Text that loops fails often, so it is first tried in short
//! windows, which foretell the chart that it needs. A wrong forecast costs only time.

use super::batches::LONG;
use super::fill::{Bounds, Cost};
use super::layout::{Layout, Shape};
use super::recipes::{SCALE, at};
use super::repeats::Repeats;
use super::room::Room;
use super::tags::Word;
use super::{Grammar, replay};
use crate::{Result, Workers};

/// The costs of ordinary text fit 16 bits up to this length. Longer text loses a bit at once.
const UNSHIFTED: usize = 190;
/// Bounds that have lost more bits than this prune so little that a loop takes ten times as long.
/// A chart of 32 bits then costs less.
const COARSEST: u32 = 1;
/// With this shift every cost is 0, so the chart tells only whether there is a tree.
const RECOGNISING: u32 = 16;
const WINDOW: usize = 24;
const WINDOW_SHIFT: u32 = 2;
/// The ends of a window are cheap, so the words of a long sentence cost up to this much more.
const UNDERSTATED: f64 = 1.3;

pub fn usual_shift(text: &[&str]) -> u32 {
    (text.len() > UNSHIFTED).into()
}

/// Whether the usual chart would probably fail on this sentence.
pub fn is_foreseen(
    grammar: &Grammar,
    text: &[&str],
    words: &[&Word],
    room: &mut Room,
    workers: Workers,
) -> Result<bool> {
    if text.len() < LONG || !Repeats::new(text).is_loop() {
        return Ok(false);
    }
    let needed = needed_shift(grammar, words, room, workers)?;
    Ok(needed.is_none_or(|shift| shift > usual_shift(text)))
}

pub fn parse(
    grammar: &Grammar,
    text: &[&str],
    room: &mut Room,
    workers: Workers,
) -> Result<String> {
    let (strict, lenient) = (grammar.words(text, false), grammar.words(text, true));
    let (strict, lenient): (Vec<_>, Vec<_>) = (strict.iter().collect(), lenient.iter().collect());
    let mut untried = usual_shift(text) + 1;
    let needed = needed_shift(grammar, &strict, room, workers)?;
    if let Some(shift) = needed.filter(|&shift| shift >= untried) {
        if let Some(tree) = attempt(grammar, text, &strict, shift, room, workers)? {
            return Ok(tree);
        }
        untried = shift + 1;
    }
    let may_have_tree = untried <= COARSEST + 1
        && root_costs::<u8>(grammar, &[&strict], RECOGNISING, room, workers)?.is_some();
    if may_have_tree {
        for shift in untried..=COARSEST + 1 {
            if let Some(tree) = attempt(grammar, text, &strict, shift, room, workers)? {
                return Ok(tree);
            }
        }
    }
    let needed = needed_shift(grammar, &lenient, room, workers)?;
    for shift in needed.unwrap_or(0).max(usual_shift(text))..=COARSEST + 1 {
        if let Some(tree) = attempt(grammar, text, &lenient, shift, room, workers)? {
            return Ok(tree);
        }
    }
    room.leave();
    grammar.parse_plainly(text, workers)
}

/// The tree from a chart with this shift. Past the coarsest, the chart is of 32 bits and unshifted.
fn attempt(
    grammar: &Grammar,
    text: &[&str],
    words: &[&Word],
    shift: u32,
    room: &mut Room,
    workers: Workers,
) -> Result<Option<String>> {
    if shift <= COARSEST {
        attempt_in::<u16>(grammar, text, words, shift, room, workers)
    } else {
        attempt_in::<u32>(grammar, text, words, 0, room, workers)
    }
}

fn attempt_in<C: Cost>(
    grammar: &Grammar,
    text: &[&str],
    words: &[&Word],
    shift: u32,
    room: &mut Room,
    workers: Workers,
) -> Result<Option<String>> {
    let layout = layout_for::<C>(grammar, &[words]);
    let bounds = Bounds::fill(&layout, room.costs::<C>(&layout)?, &[words], shift, workers)?;
    replay::parse(&grammar.rules, &bounds, 0, words, text, workers)
}

/// The shift under which the costs would just fit, judging by windows, unless one has no tree.
fn needed_shift(
    grammar: &Grammar,
    words: &[&Word],
    room: &mut Room,
    workers: Workers,
) -> Result<Option<u32>> {
    if words.len() < LONG {
        return Ok(Some(0));
    }
    let windows: Vec<_> = words.rchunks_exact(WINDOW).collect();
    let costs = root_costs::<u16>(grammar, &windows, WINDOW_SHIFT, room, workers)?;
    Ok(costs.map(|nats| {
        let whole = UNDERSTATED * nats * words.len() as f64 / (windows.len() * WINDOW) as f64;
        let fits = |&shift: &u32| SCALE * whole < f64::from(u32::from(u16::MAX) << shift);
        (0..=COARSEST).find(fits).unwrap_or(COARSEST + 1)
    }))
}

/// The least costs of some sentences of one length, added up in nats, unless one has no tree.
fn root_costs<C: Cost>(
    grammar: &Grammar,
    sentences: &[&[&Word]],
    shift: u32,
    room: &mut Room,
    workers: Workers,
) -> Result<Option<f64>> {
    let (layout, length) = (layout_for::<C>(grammar, sentences), sentences[0].len());
    let bounds = Bounds::fill(
        &layout,
        room.costs::<C>(&layout)?,
        sentences,
        shift,
        workers,
    )?;
    let least = |lane| {
        let roots = grammar.rules.roots.iter();
        let places = roots.map(|root| layout.program.places[at(root.0)]);
        let costs = (places.filter(|place| place.widths.has(length)))
            .map(|place| bounds.cost(place.row, 0, length, lane));
        let cost = costs.min().filter(|&cost| cost < C::IMPOSSIBLE.into())?;
        Some(f64::from(cost) * bounds.unit())
    };
    Ok((0..sentences.len()).map(least).sum())
}

/// A chart for some sentences of one length.
fn layout_for<'a, C: Cost>(grammar: &'a Grammar, sentences: &[&[&Word]]) -> Layout<'a> {
    let words = sentences.iter().copied().flatten();
    let program = words.map(|word| grammar.first_program(word)).max();
    let shape = Shape {
        shortest: sentences[0].len(),
        longest: sentences[0].len(),
        lanes: sentences.len().next_power_of_two(),
        cost_bytes: size_of::<C>(),
    };
    Layout::new(grammar.program(program.unwrap_or(0)), shape)
}
