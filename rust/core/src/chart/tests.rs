use std::io::Write;

use rand_core::{RngCore, SeedableRng};
use rand_xoshiro::Xoshiro256PlusPlus;

use super::rules::State;
use super::*;

const WORDS: [&str; 7] = ["a", "b", "c", "d", "rare", ",", "unknown"];

/// A small grammar shaped like Stanford's. Few distinct scores make many ties and near ties.
fn random_grammar(below: &mut impl FnMut(usize) -> usize, steep: f32) -> Grammar {
    // Tags are 0 to 4, phrases 5 to 9, and partial states 10 to 19, before they are shuffled.
    let mut states: Vec<State> = (0..21).collect();
    (1..21).for_each(|last| states.swap(last, below(last + 1)));
    let mut names = vec![String::from("ROOT"); 21];
    for (place, &state) in states[..20].iter().enumerate() {
        names[usize::from(state)] = format!("{}{place}^x", ["T", "P", "@", "@"][place / 5]);
    }
    // A tag that the first program leaves out.
    names[usize::from(states[0])] = "CC^x".into();
    let score = |draw: usize| steep * [-0.1, -0.7, -1.1, -2.3, -2.300_001, -6.9][draw];
    let (mut binary, mut unary) = (Vec::new(), Vec::new());
    for _ in 0..15 + below(40) {
        let [parent, partial, whole] =
            [10 + below(10), 10 + below(10), below(10)].map(|n| states[n]);
        let (left, right) = [(partial, whole), (whole, partial)][below(2)];
        binary.push((parent, left, right, score(below(6))));
    }
    for n in 5..10 {
        binary.push((states[20], states[n], states[0], score(below(6))));
        for (parent, child) in [
            (n, below(20)),
            (n, 10 + below(10)),
            (n + 5, below(10)),
            (n + 10, below(10)),
        ] {
            unary.push((states[parent], states[child], score(below(6))));
        }
    }
    // With these, any words have a tree once every tag is allowed.
    binary.push((states[10], states[10], states[0], score(5)));
    unary.extend([
        (states[10], states[0], score(5)),
        (states[5], states[10], score(5)),
    ]);

    let mut seen = vec![
        (None, None, 5000.0),
        (Some(4), None, 3.0),
        (Some(4), Some(1), 3.0),
    ];
    seen.extend((0..5).map(|tag| (None, Some(tag), 1000.0)));
    seen.extend([(Some(5), None, 200.0), (Some(5), Some(4), 200.0)]);
    for word in 0..4 {
        seen.push((Some(word), None, 200.0));
        seen.extend([150.0, 50.0].map(|count| (Some(word), Some(below(4)), count)));
    }
    let unseen = [
        (None, None, 100.0),
        (None, Some(2), 60.0),
        (None, Some(3), 40.0),
    ];
    let names: Vec<_> = names.iter().map(String::as_str).collect();
    let rules = Rules::new(&names, &states[..5], &binary, &unary).unwrap();
    let tagger = Tagger::new(states[..5].to_vec(), &WORDS[..6], &seen, &unseen);
    Grammar::load(&Grammar::store(rules, tagger).unwrap()).unwrap()
}

#[test]
fn the_fast_parser_gives_the_plain_trees() {
    for seed in 0..60 {
        let mut random = Xoshiro256PlusPlus::seed_from_u64(seed);
        let mut below = |count: usize| random.next_u32() as usize % count;
        // Steep scores overflow the chart, and long sentences are tiled and shared among threads.
        let grammar = random_grammar(&mut below, [1.0, 1.0, 40.0][seed as usize % 3]);
        let long = [26, 35, 26, 35, 70][seed as usize % 5];
        let lengths: Vec<_> = (0..40).map(|_| 1 + below(10)).chain([long]).collect();
        let sentence = |&length| (0..length).map(|_| WORDS[below(WORDS.len())]).collect();
        let sentences: Vec<_> = lengths.iter().map(sentence).collect();
        let plain = grammar.parse(&sentences, true, Workers::new(1)).unwrap();
        let fast = grammar.parse(&sentences, false, Workers::new(1 + below(3)));
        assert_eq!(fast.unwrap(), plain, "seed {seed}");
    }
}

#[test]
fn text_that_loops_gives_the_plain_trees() {
    for seed in 0..60 {
        let mut random = Xoshiro256PlusPlus::seed_from_u64(seed);
        let mut below = |count: usize| random.next_u32() as usize % count;
        let grammar = random_grammar(&mut below, [1.0, 8.0, 40.0][seed as usize % 3]);
        let mut sentences = Vec::new();
        for length in [7, 18, 30, 64] {
            let turn: Vec<_> = (0..=below(4)).map(|_| WORDS[below(WORDS.len())]).collect();
            let mut words: Vec<_> = turn.into_iter().cycle().take(length).collect();
            for _ in 0..below(3) {
                words[below(length)] = WORDS[below(WORDS.len())];
            }
            sentences.push(words);
        }
        let plain = grammar.parse(&sentences, true, Workers::new(1)).unwrap();
        let fast = grammar.parse(&sentences, false, Workers::new(1));
        assert_eq!(fast.unwrap(), plain, "seed {seed}");
    }
}

#[test]
fn empty_and_overlong_sentences_are_refused() {
    let grammar = random_grammar(&mut |_| 0, 1.0);
    for length in [0, MAX_TOKENS + 1] {
        let outcome = grammar.parse(&[vec!["a"; length]], false, Workers::new(1));
        assert!(matches!(outcome, Err(Error::Input(_))));
    }
}

#[test]
fn a_damaged_stream_is_refused() {
    // A list, with a field `n` of 7, whose items are a block, a text and the list itself.
    let stream = b"\xAC\xED\0\x05\x73\x72\0\x01L12345678\x03\0\x01I\0\x01n\x78\x70\0\0\0\x07\
        \x77\x01\0\x74\0\x02hi\x71\0\x7E\0\x01\x78";
    let (objects, top) = java::Stream::read(stream).unwrap();
    assert_eq!(objects.number(top, "n"), Some(7.0));
    let deep = [&stream[..4], &[0x73; 100_000]].concat();
    assert!(java::Stream::read(&deep).is_none());
    for place in 0..stream.len() {
        assert!(java::Stream::read(&stream[..place]).is_none());
        for byte in [0, 0xFF, b'L', b'['].into_iter().chain(0x70..=0x7E) {
            let mut zipped = flate2::write::GzEncoder::new(Vec::new(), flate2::Compression::none());
            zipped
                .write_all(&[&stream[..place], &[byte], &stream[place + 1..]].concat())
                .unwrap();
            assert!(matches!(
                Grammar::compile(&zipped.finish().unwrap()),
                Err(Error::Stored(_))
            ));
        }
    }
}
