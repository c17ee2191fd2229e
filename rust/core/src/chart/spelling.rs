//! How a word is looked up: in American spelling or, if the grammar lacks it, by its shape.

use std::borrow::Cow;

use unicode_general_category::GeneralCategory as Category;
use unicode_general_category::get_general_category as category;

const CAPITALISED: &str = "monday tuesday wednesday thursday friday saturday sunday january \
    february april june july august september october november december";

/// In each of these words, the last occurrence of the first text becomes the second.
#[rustfmt::skip]
const RESPELLED: [(&str, &str, &str); 14] = [
    ("our", "or", "armoured coloured colouring colourful discoloured discolouring endeavoured \
        endeavouring favoured favouring favourite favourites flavoured flavouring honoured \
        honouring honourable humoured humouring Labour laboured labouring neighbourhood \
        neighbourhoods rumoured rumouring savoured savouring"),
    ("is", "iz", "capitalise capitalised capitalisation finalise finalised finalising localise \
        localised maximise maximised maximising minimise minimised minimising modernise \
        modernised modernising organisation organisations penalise penalised popularise \
        popularised popularises popularising pressurise pressurised pressurises pressurising \
        realise realised realises realising recognise recognised recognises recognising"),
    ("ys", "yz", "analyse analysed analysing"),
    ("ll", "l", "cancelled cancelling labelled labelling travelled travelling"),
    ("re", "er", "centre fibre fibres meagre theatre theatres titre titres"),
    ("ae", "e", "anaesthetic chimaeric encyclopaedia"),
    ("oe", "e", "oestrogen oestrogens"),
    ("ogue", "og", "analogue analogues homologue homologues"),
    ("ce", "se", "defence Defence"),
    ("se", "ce", "practise practised"),
    ("ey", "ay", "grey"),
    ("ke", "cu", "kerb"),
    ("nt", "ned", "leant learnt"),
    ("oeuvre", "euver", "manoeuvre manoeuvres"),
];

const KEEP_OUR: &str = "abatjour beflour bonjour calambour carrefour contour cornflour detour \
    devour dortour downpour dyvour giaour glamour holour inpour outpour pandour paramour \
    pompadour repour ryeflour sompnour tambour tregetour troubadour velour";

pub fn american(word: &str) -> Cow<'_, str> {
    let listed = |list: &str| list.contains(word) && list.split(' ').any(|other| other == word);
    let replace_last = |old, new| match word.rsplit_once(old) {
        Some((before, after)) => [before, new, after].concat(),
        None => word.to_owned(),
    };
    let singular = word.strip_suffix('s').unwrap_or(word);
    let is_stem = |stem: &str| stem.len() >= 3 && stem.bytes().all(|b| b.is_ascii_lowercase());
    Cow::Owned(if listed(CAPITALISED) {
        word[..1].to_uppercase() + &word[1..]
    } else if let Some(&(old, new, _)) =
        (RESPELLED.iter()).find(|(old, _, list)| word.contains(old) && listed(list))
    {
        replace_last(old, new)
    } else if word.len() < 6 {
        return Cow::Borrowed(word);
    } else if word.contains("haemato") {
        word.replace("haemato", "hemato")
    } else if word.ends_with("aemia") {
        replace_last("aemia", "emia")
    } else if word.contains("eukaem") {
        (word.replace("leukaem", "leukem")).replace("Leukaem", "Leukem")
    } else if singular.ends_with("programme") {
        replace_last("programme", "program")
    } else if singular.strip_suffix("our").is_some_and(is_stem)
        && !KEEP_OUR.split(' ').any(|kept| word.contains(kept))
    {
        replace_last("our", "or")
    } else {
        return Cow::Borrowed(word);
    })
}

/// The class of unknown words that `word` belongs to, such as `UNK-LCe` for "frisbee".
pub fn shape(word: &str, starts_sentence: bool) -> String {
    // Java looks at UTF-16 units, and half of a pair is neither a letter nor a digit.
    let unit = |unit: u16| char::from_u32(unit.into()).unwrap_or(char::REPLACEMENT_CHARACTER);
    let units: Vec<_> = word.encode_utf16().map(unit).collect();
    let is_title = |c: char| category(c) == Category::TitlecaseLetter;
    let has_lower = units.iter().any(|&c| match category(c) {
        Category::LowercaseLetter | Category::TitlecaseLetter => true,
        Category::ModifierLetter | Category::OtherLetter => c.is_lowercase(),
        _ => false,
    });
    let has_capital = (units.first()).is_some_and(|&c| c.is_uppercase() || is_title(c));
    let mut shape = String::from(match (has_capital, has_lower) {
        (true, false) => "UNK-ALLC",
        (true, true) if starts_sentence => "UNK-INIT",
        (true, true) => "UNK-UC",
        (false, true) => "UNK-LC",
        (false, false) => "UNK",
    });
    if word.contains('-') {
        shape += "-DASH";
    }
    let is_digit = |c: &&char| category(**c) == Category::DecimalNumber;
    match (units.iter().filter(is_digit).count(), &units[..]) {
        (0, [_, _, _, .., last]) => shape.extend(last.to_lowercase().next()),
        (0, _) => {}
        (digits, _) if digits == units.len() => shape += "-NUM",
        _ => shape += "-DIG",
    }
    shape
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn words_are_respelled_by_the_first_step_that_applies() {
        let pairs = "monday:Monday may:may coloured:colored Coloured:Coloured realising:realizing \
            analyse:analyze labelled:labeled theatres:theaters oestrogen:estrogen grey:gray \
            kerb:curb learnt:learned manoeuvres:maneuvers practised:practiced aemia:aemia \
            anaemia:anemia leukaemia:leukemia leukaemic:leukemic haematoma:hematoma \
            programmes:programs colours:colors flour:flour Colour:Colour detours:detours ée:ée";
        for (word, expected) in pairs.split(' ').filter_map(|pair| pair.split_once(':')) {
            assert_eq!(american(word), expected);
        }
    }

    #[test]
    fn shapes_follow_case_hyphens_digits_and_ending() {
        let pairs = "frisbee:UNK-LCe cat:UNK-LC Wii:UNK-UC HDTV:UNK-ALLCv t-rex:UNK-LC-DASHx \
            ٤٢:UNK-NUM 4x4:UNK-LC-DIG ½:UNK ǅa:UNK-UC 𝐚:UNK";
        for (word, expected) in pairs.split(' ').filter_map(|pair| pair.split_once(':')) {
            assert_eq!(shape(word, false), expected);
        }
        assert_eq!(shape("Wii", true), "UNK-INIT");
    }
}
