//! Criterion benchmarks of the kernels on one thread, on generated captions and paragraphs.

use std::hint::black_box;
use std::sync::Arc;

use capscore_core::bleu::{Bleu, ReferenceLength, Smoothing};
use capscore_core::captions::Strings;
use capscore_core::cider::Cider;
use capscore_core::encode::tokenized;
use capscore_core::rouge::{Measure, References, RougeL, RougeN, Units};
use capscore_core::{Batch, Workers};
use criterion::{Criterion, Throughput, criterion_group, criterion_main};
use rand_core::{RngCore, SeedableRng};
use rand_xoshiro::Xoshiro256PlusPlus;

const REFERENCES: usize = 5;

/// Sentences of about `words` words. Each word follows from the one before by Zipf's law, so that
/// n-grams repeat as they do in captions.
fn sentences(count: usize, words: u64, seed: u64) -> Strings {
    let mut random = Xoshiro256PlusPlus::seed_from_u64(seed);
    let sentence = |_| {
        let mut word = 0;
        let len = words * 3 / 4 + random.next_u64() % (words / 2);
        let next = |_| {
            let uniform = f64::from(random.next_u32()) / f64::from(u32::MAX);
            word = 8000f64.powf(uniform * uniform) as u64 + word % 7 * 5;
            format!("w{word}")
        };
        (0..len).map(next).collect::<Vec<_>>().join(" ")
    };
    (0..count).map(sentence).collect()
}

fn kernels(criterion: &mut Criterion) {
    let workers = Workers::new(1);
    for (name, items, words) in [("captions", 5000, 11), ("paragraphs", 500, 110)] {
        let text = sentences(items * REFERENCES, words, 1);
        let groups = || Some((0..=items).map(|item| item * REFERENCES).collect());
        let encode = || tokenized(&text, groups(), None, workers).unwrap();
        let references = Arc::new(encode());
        let parent = Some(references.vocabulary().clone());
        let candidates = tokenized(&sentences(items, words, 2), None, parent, workers).unwrap();
        let batch = Batch::new(&candidates, &references, None).unwrap();

        let bleu = Bleu::new(4, None, ReferenceLength::Closest, Smoothing::Tiny).unwrap();
        let measure = Measure {
            beta: 1.2,
            references: References::Separate,
        };
        let rouge_2 = RougeN::new(2, measure).unwrap();
        let units = Units::Tokens;
        let rouge_l = RougeL { measure, units };
        let cider = Cider {
            weights: vec![0.25; 4],
            clip: true,
            sigma: Some(6.0),
            scale: 10.0,
        };
        let prepare = || {
            cider
                .clone()
                .prepare(references.clone(), None, workers)
                .unwrap()
        };
        let prepared = prepare();

        let mut group = criterion.benchmark_group(name);
        group.throughput(Throughput::Elements(items as u64));
        let mut bench = |name: &str, job: &dyn Fn()| {
            group.bench_function(name, |bencher| bencher.iter(job));
        };
        bench("encode", &|| drop(black_box(encode())));
        bench("bleu", &|| drop(black_box(bleu.statistics(batch, workers))));
        bench("rouge-2", &|| {
            drop(black_box(rouge_2.statistics(batch, workers)))
        });
        bench("rouge-l", &|| {
            drop(black_box(rouge_l.statistics(batch, workers)))
        });
        bench("cider/prepare", &|| drop(black_box(prepare())));
        bench("cider/statistics", &|| {
            drop(black_box(prepared.statistics(batch, workers)))
        });
    }
}

criterion_group!(benches, kernels);
criterion_main!(benches);
