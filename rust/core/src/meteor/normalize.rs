//! The tokenizer of METEOR 1.5 (`-norm`), which runs after any other.
//!
//! Its rules overlap in odd ways (`a,b,c` keeps its second comma), and published scores include
//! the oddities, so each rule is a pass of its own over the whole text.

use crate::lexicon::Lexicon;

/// A run of n dots is hidden from the later rules as `DOT` n times, then `MULTI`.
const DOT_RUN: &str = "DOTMULTI";

type Class = fn(char) -> bool;

fn letter(c: char) -> bool {
    matches!(c, 'a'..='z' | 'A'..='Z' | '\u{c0}'..='\u{d6}' | '\u{d8}'..='\u{f6}'
        | '\u{f8}'..='\u{17e}' | '\u{400}'..='\u{527}' | '\u{1d00}'..='\u{1d7f}'
        | '\u{a640}'..='\u{a66e}' | '\u{a67e}'..='\u{a697}')
}

fn digit(c: char) -> bool {
    c.is_ascii_digit()
}

fn alphanumeric(c: char) -> bool {
    letter(c) || digit(c)
}

fn wide_space(c: char) -> bool {
    matches!(c, '\u{2000}'..='\u{200a}') || "\u{a0}\u{202f}\u{205f}\u{3000}".contains(c)
}

/// Capitals newer than Unicode 13, which Java 17 leaves as they are.
fn unknown_to_java(c: char) -> bool {
    matches!(u32::from(c), 0x1c89 | 0x2c2f | 0xa7c0 | 0xa7cb..=0xa7f1 | 0x10570..=0x10595
        | 0x10d50..=0x10d65 | 0x16ea0..=0x16eb8)
}

fn trim(text: &str) -> &str {
    text.trim_matches(|c| c <= ' ')
}

/// Whether normalising only lowers the case of `token`, whatever plain tokens surround it.
pub fn is_plain(token: &str) -> bool {
    !token.is_empty()
        && token.bytes().all(|byte| byte.is_ascii_alphanumeric())
        && !token.contains(DOT_RUN)
}

/// Replaces `middle` between a `left` and a `right`. No character serves in two replacements.
fn replace_between(text: &mut String, left: Class, middle: char, right: Class, with: &str) {
    let (mut result, mut copied, mut free) = (String::new(), 0, 0);
    for (at, _) in text.match_indices(middle) {
        if at > free
            && text[..at].ends_with(left)
            && let Some(next) = text[at + 1..].chars().next().filter(|&c| right(c))
        {
            result.extend([&text[copied..at], with]);
            (copied, free) = (at + 1, at + 1 + next.len_utf8());
        }
    }
    if copied > 0 {
        *text = result + &text[copied..];
    }
}

fn replace(text: &mut String, old: &str, new: &str) {
    if text.contains(old) {
        *text = text.replace(old, new);
    }
}

/// Puts spaces around symbols and runs of dots, and makes single quotes plain.
fn isolate_symbols(text: &str) -> String {
    let mut spaced = String::with_capacity(text.len() + 16);
    spaced.push(' ');
    let mut chars = trim(text).chars().peekable();
    while let Some(c) = chars.next() {
        match c {
            '.' if chars.peek() == Some(&'.') => {
                spaced.push_str(" DOT");
                while chars.next_if_eq(&'.').is_some() {
                    spaced.push_str("DOT");
                }
                spaced.push_str("MULTI ");
            }
            '.' if spaced.ends_with(DOT_RUN) => {
                spaced.truncate(spaced.len() - "MULTI".len());
                spaced.extend([DOT_RUN, " "]);
            }
            ' ' | '\t'..='\r' | '.' | ',' | '-' | '\'' => spaced.push(c),
            _ if alphanumeric(c) => spaced.push(c),
            '`' | '\u{2018}' | '\u{2019}' => spaced.push('\''),
            '\u{201c}' | '\u{201d}' => spaced.push_str("  \"  "),
            '\u{2013}' => spaced.push_str(" - "),
            _ => spaced.extend([' ', c, ' ']),
        }
    }
    spaced + " "
}

fn split_inner_punctuation(text: &mut String) {
    let (not_digit, not_letter): (Class, Class) = (|c| !digit(c), |c| !letter(c));
    if text.contains(',') {
        replace_between(text, not_digit, ',', not_digit, " , ");
        replace_between(text, digit, ',', not_digit, " , ");
        replace_between(text, not_digit, ',', digit, " , ");
    }
    replace(text, "''", " \" ");
    replace(text, "--", "-");
    let before_hyphen = |c| alphanumeric(c) || c == '.';
    replace_between(text, before_hyphen, '-', alphanumeric, " ");
    if text.contains('\'') {
        replace_between(text, not_letter, '\'', not_letter, " ' ");
        replace_between(text, |c| !alphanumeric(c), '\'', letter, " ' ");
        replace_between(text, letter, '\'', not_letter, " ' ");
        replace_between(text, letter, '\'', letter, " '");
        replace_between(text, digit, '\'', |c| c == 's', " '");
    }
}

/// Decides for each word's final dot whether it ends a sentence or an abbreviation.
fn split_final_dots(text: &str, lexicon: &Lexicon) -> String {
    let mut result = String::with_capacity(text.len() + 8);
    let mut words = text.split_ascii_whitespace().peekable();
    while let Some(word) = words.next() {
        let next = words.peek().copied().unwrap_or_default();
        let is_abbreviation = |body| {
            let entry = lexicon.entry(body);
            entry.is_abbreviation() || (entry.is_number_abbreviation() && next.starts_with(digit))
        };
        match word.strip_suffix('.') {
            None | Some("") => result.push_str(word),
            Some(body) if body.contains('.') && body.contains(letter) => {
                result.extend(body.split('.'));
            }
            Some(_) if next.starts_with(|c: char| c.is_ascii_lowercase()) => result.push_str(word),
            Some(body) if is_abbreviation(body) => result.push_str(word),
            Some(body) => result.extend([body, " ."]),
        }
        result.push(' ');
    }
    result
}

fn restore_dot_runs(text: String) -> String {
    if !text.contains(DOT_RUN) {
        return text;
    }
    let mut result = String::new();
    for piece in text.split_inclusive(DOT_RUN) {
        let Some(marked) = piece.strip_suffix(DOT_RUN) else {
            return result + piece;
        };
        let kept = marked.trim_end_matches("DOT");
        result.extend([kept, &".".repeat(1 + (marked.len() - kept.len()) / 3)]);
    }
    result
}

/// The words that METEOR 1.5 sees in `text`, between runs of spaces.
pub fn normalize(text: &str, lexicon: &Lexicon) -> String {
    let mut text = isolate_symbols(text);
    split_inner_punctuation(&mut text);
    let text = restore_dot_runs(split_final_dots(&text, lexicon));
    if text.is_ascii() {
        return trim(&text).to_ascii_lowercase();
    }
    let mut lowered = String::with_capacity(text.len());
    for c in trim(&text.replace(wide_space, " ")).chars() {
        if unknown_to_java(c) {
            lowered.push(c);
        } else {
            lowered.extend(c.to_lowercase());
        }
    }
    lowered
}
