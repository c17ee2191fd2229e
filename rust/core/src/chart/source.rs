//! Takes the rules and counts from Stanford's `englishPCFG.ser.gz`.

use std::io::Read;

use super::java::{Stream, Value};
use super::rules::{Rules, State};
use super::tags::{Count, Tagger};

/// The real file unzips to 6 MB.
const LARGEST: u64 = 16 << 20;

pub fn read(zipped: &[u8]) -> Option<(Rules, Tagger)> {
    let mut bytes = Vec::new();
    let unzipped = flate2::read::GzDecoder::new(zipped);
    unzipped.take(LARGEST).read_to_end(&mut bytes).ok()?;
    let (stream, top) = Stream::read(&bytes)?;
    let names = stream.texts(top, "stateIndex.objects")?;
    let words = stream.texts(top, "wordIndex.objects")?;
    let tags = stream.texts(top, "tagIndex.objects")?;
    State::try_from(names.len().max(tags.len())).ok()?;
    let find = |tag| {
        names
            .iter()
            .position(|name| name == tag)
            .map(|state| state as State)
    };
    let tags: Vec<_> = tags.iter().map(find).collect::<Option<_>>()?;

    // A place in a list of `count`, or `None` for the -1 that means any.
    let place = |object, field, count: usize| {
        let number = stream.number(object, field)?;
        (number < count as f64).then(|| (number >= 0.0).then_some(number as usize))
    };
    let state = |rule, field| Some(place(rule, field, names.len())?? as State);
    let score = |rule| Some(stream.number(rule, "score")? as f32);
    let binary = |&rule| {
        let (left, right) = (state(rule, "leftChild")?, state(rule, "rightChild")?);
        Some((state(rule, "parent")?, left, right, score(rule)?))
    };
    let unary = |&rule| Some((state(rule, "parent")?, state(rule, "child")?, score(rule)?));
    let count = |&[key, value]: &[Value; 2]| {
        let (word, tag) = (
            place(key, "word", words.len())?,
            place(key, "tag", tags.len())?,
        );
        Some((word, tag, stream.number(value, "d")?))
    };
    let counts = |path| -> Option<Vec<Count>> {
        stream
            .items(top, path)?
            .as_chunks()
            .0
            .iter()
            .map(count)
            .collect()
    };

    let binary: Option<Vec<_>> = stream
        .items(top, "bg.allRules")?
        .iter()
        .map(binary)
        .collect();
    let keys = stream.items(top, "ug.coreRules")?.iter().step_by(2);
    let unary: Option<Vec<_>> = keys.map(unary).collect();
    let seen = counts("lex.seenCounter.map")?;
    let unseen = counts("lex.uwModel.unSeenCounter.map")?;
    let rules = Rules::new(&names, &tags, &binary?, &unary?)?;
    Some((rules, Tagger::new(tags, &words, &seen, &unseen)))
}
