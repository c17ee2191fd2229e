//! JSON objects as columns. Whatever is unusual or wrong gives `None`, for a slower parser to judge.

use std::ops::Range;

use hashbrown::HashMap;
use jiter::{Jiter, Peek};

use crate::captions::Strings;
use crate::columns::Column;

/// An object with more keys is a mapping from ids, not a record.
const MOST_FIELDS: usize = 1000;

/// Where the values of some objects stand in their text.
#[derive(Default)]
pub struct Records {
    /// Each object's line, or its place in the array, from 0.
    pub places: Vec<usize>,
    pub fields: Vec<String>,
    numbers: HashMap<String, usize>,
    /// For each field, the rows that have it, and the span of the value.
    values: Vec<Vec<(usize, Range<usize>)>>,
}

impl Records {
    /// An object on each line that is not blank.
    pub fn of_lines(text: &str) -> Option<Self> {
        let (mut records, mut start) = (Self::default(), 0);
        for (place, line) in text.split('\n').enumerate() {
            if !line.trim_ascii().is_empty() {
                let mut parser = Jiter::new(line.as_bytes()).with_allow_inf_nan();
                records.add(&mut parser, start, place)?;
                parser.finish().ok()?;
            }
            start += line.len() + 1;
        }
        Some(records)
    }

    /// An array of objects, or one object.
    pub fn of_document(text: &str) -> Option<Self> {
        let mut records = Self::default();
        let mut parser = Jiter::new(text.as_bytes()).with_allow_inf_nan();
        if parser.peek().ok()? == Peek::Array {
            let mut next = parser.known_array().ok()?;
            while next.is_some() {
                records.add(&mut parser, 0, records.places.len())?;
                next = parser.array_step().ok()?;
            }
        } else {
            records.add(&mut parser, 0, 0)?;
        }
        parser.finish().ok().map(|()| records)
    }

    fn add(&mut self, parser: &mut Jiter<'_>, offset: usize, place: usize) -> Option<()> {
        let row = self.places.len();
        self.places.push(place);
        let mut next = parser.next_object().ok()?;
        while let Some(key) = next {
            let field = *self.numbers.entry_ref(key).or_insert(self.fields.len());
            if field == self.fields.len() {
                self.fields.push(key.to_owned());
                self.values.push(Vec::new());
            }
            let values = &mut self.values[field];
            if field >= MOST_FIELDS || values.last().is_some_and(|&(last, _)| last == row) {
                return None;
            }
            let start = offset + parser.current_index();
            parser.next_skip().ok()?;
            values.push((row, start..offset + parser.current_index()));
            next = parser.next_key().ok()?;
        }
        Some(())
    }

    /// The text of a field's value in each row.
    pub fn values<'a>(&'a self, text: &'a str, field: &str) -> impl Iterator<Item = &'a str> {
        let known = (self.numbers.get(field)).map_or(&[][..], |&number| &self.values[number]);
        let mut known = known.iter().peekable();
        (0..self.places.len()).map(move |row| {
            let value = known.next_if(|&&(own, _)| own == row);
            value.map_or("null", |(_, span)| text[span.clone()].trim_ascii_start())
        })
    }

    /// A field that holds only whole numbers, or only strings and lists of strings.
    pub fn column(&self, text: &str, field: &str) -> Option<Column> {
        let numbers = self.values(text, field).map(|value| value.parse().ok());
        if let Some(numbers) = numbers.collect() {
            return Some(Column::Numbers(numbers));
        }
        let (mut strings, mut starts, mut listed) = (Strings::default(), vec![0], false);
        for value in self.values(text, field) {
            let mut parser = Jiter::new(value.as_bytes());
            if value.starts_with('[') {
                listed = true;
                let mut next = parser.next_array().ok()?;
                while next.is_some() {
                    strings.push(parser.next_str().ok()?);
                    next = parser.array_step().ok()?;
                }
            } else {
                strings.push(parser.next_str().ok()?);
            }
            starts.push(strings.len());
        }
        Some(Column::Texts(strings, listed.then_some(starts)))
    }
}
