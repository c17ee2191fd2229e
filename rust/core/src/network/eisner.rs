//! The best projective tree with one root (Eisner 1996), in cubic time and quadratic space.

/// The best score of a span, and where it splits.
#[derive(Clone, Copy, Default)]
struct Cell {
    score: f32,
    split: usize,
}

/// The first best of `splits`, which is not empty.
fn best(splits: std::ops::Range<usize>, score: impl Fn(usize) -> f32) -> Cell {
    let cell = |split| Cell {
        score: score(split),
        split,
    };
    let better = |best: Cell, next: Cell| if next.score > best.score { next } else { best };
    (splits.start + 1..splits.end)
        .map(cell)
        .fold(cell(splits.start), better)
}

/// The head of each of `n` words, counting from 1, with 0 for the root.
///
/// `scores` has a row for each word: the score of the root as its head, then of each word.
pub fn decode(scores: &[f32], n: usize) -> Vec<usize> {
    // Both tables are indexed by head, then by the span's other end. In a `linked` span that end
    // is a child of the head; in a `closed` span it is the head's last descendant on that side.
    let at = |head: usize, end: usize| head * n + end;
    let arc = |head: usize, child: usize| scores[child * (n + 1) + head + 1];
    let mut closed = vec![Cell::default(); n * n];
    let mut linked = closed.clone();
    for length in 1..n {
        for left in 0..n - length {
            let right = left + length;
            let Cell { score, split } = best(left..right, |k| {
                closed[at(left, k)].score + closed[at(right, k + 1)].score
            });
            for (head, child) in [(left, right), (right, left)] {
                let score = score + arc(head, child);
                linked[at(head, child)] = Cell { score, split };
            }
            for (head, end, splits) in [
                (left, right, left + 1..right + 1),
                (right, left, left..right),
            ] {
                closed[at(head, end)] = best(splits, |k| {
                    linked[at(head, k)].score + closed[at(k, end)].score
                });
            }
        }
    }
    let root = best(0..n, |k| {
        scores[k * (n + 1)] + closed[at(k, 0)].score + closed[at(k, n - 1)].score
    })
    .split;
    let mut heads = vec![0; n];
    let mut spans = vec![(root, 0), (root, n - 1)];
    while let Some((head, end)) = spans.pop() {
        if head != end {
            let child = closed[at(head, end)].split;
            let split = linked[at(head, child)].split;
            heads[child] = head + 1;
            spans.extend([
                (child, end),
                (head.min(child), split),
                (head.max(child), split + 1),
            ]);
        }
    }
    heads
}

#[cfg(test)]
mod tests {
    use rand_core::{RngCore, SeedableRng};

    use super::*;

    fn is_projective_tree(heads: &[usize]) -> bool {
        let n = heads.len();
        let under = |word: usize, head: usize| {
            std::iter::successors(Some(word), |&word| (word > 0).then(|| heads[word - 1]))
                .take(n + 1)
                .any(|above| above == head)
        };
        heads.iter().filter(|&&head| head == 0).count() == 1
            && (1..=n).all(|word| {
                let head = heads[word - 1];
                under(word, 0) && (word.min(head) + 1..word.max(head)).all(|k| under(k, head))
            })
    }

    #[test]
    fn finds_the_best_of_all_trees() {
        let mut rng = rand_xoshiro::Xoshiro256PlusPlus::seed_from_u64(0);
        for n in (1..=5usize).cycle().take(60) {
            let scores: Vec<f32> = (0..n * (n + 1))
                .map(|_| (rng.next_u32() % 50) as f32)
                .collect();
            let total = |heads: &[usize]| {
                (0..n)
                    .map(|k| scores[k * (n + 1) + heads[k]] as u32)
                    .sum::<u32>()
            };
            let trees = (0..(n + 1).pow(n as u32))
                .map(|code| {
                    (0..n as u32)
                        .map(|k| code / (n + 1).pow(k) % (n + 1))
                        .collect::<Vec<_>>()
                })
                .filter(|heads| is_projective_tree(heads));
            let found = decode(&scores, n);
            assert!(is_projective_tree(&found));
            assert_eq!(Some(total(&found)), trees.map(|heads| total(&heads)).max());
        }
    }
}
