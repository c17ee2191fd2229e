//! The values of one field, a table's lines cut into such columns, and an index of ids.

use std::borrow::Cow;
use std::hash::BuildHasher;
use std::ops::Range;

use foldhash::quality::FixedState;
use hashbrown::HashTable;

use crate::captions::Strings;

#[derive(Debug, Clone, PartialEq)]
pub enum Column {
    Numbers(Vec<i64>),
    /// A string in each row or, given where each row's start and the last end, a list of them.
    Texts(Strings, Option<Vec<usize>>),
}

/// An id, in which `42` and `"42"` are one.
#[derive(Hash, PartialEq)]
enum Id<'a> {
    Number(i64),
    Text(&'a str),
}

impl Column {
    pub fn rows(&self) -> usize {
        match self {
            Self::Numbers(numbers) => numbers.len(),
            Self::Texts(strings, None) => strings.len(),
            Self::Texts(_, Some(starts)) => starts.len() - 1,
        }
    }

    /// The numbers of a row's strings.
    pub fn span(&self, row: usize) -> Range<usize> {
        match self {
            Self::Texts(_, Some(starts)) => starts[row]..starts[row + 1],
            _ => row..row + 1,
        }
    }

    pub fn texts(&self, row: usize) -> impl Iterator<Item = &str> {
        self.span(row).filter_map(move |at| match self {
            Self::Texts(strings, _) => Some(strings.get(at)),
            Self::Numbers(_) => None,
        })
    }

    /// A list in each row.
    pub fn of_lists<'a>(rows: impl Iterator<Item = impl Iterator<Item = &'a str>>) -> Self {
        let (mut strings, mut starts) = (Strings::default(), vec![0]);
        for texts in rows {
            texts.for_each(|text| strings.push(text));
            starts.push(strings.len());
        }
        Self::Texts(strings, Some(starts))
    }

    pub fn take(&self, rows: &[usize]) -> Self {
        match self {
            Self::Numbers(numbers) => Self::Numbers(rows.iter().map(|&row| numbers[row]).collect()),
            Self::Texts(strings, None) => {
                Self::Texts(rows.iter().map(|&row| strings.get(row)).collect(), None)
            }
            Self::Texts(..) => Self::of_lists(rows.iter().map(|&row| self.texts(row))),
        }
    }

    /// For each of `counts`, one list of all the strings of that many of `rows`.
    pub fn merge(&self, mut rows: &[usize], counts: &[usize]) -> Self {
        Self::of_lists(counts.iter().map(|&count| {
            let own = rows.split_off(..count).unwrap_or_default();
            own.iter().flat_map(|&row| self.texts(row))
        }))
    }

    /// The rows of all the parts, unless some hold numbers and others text.
    pub fn concat(parts: &[&Self]) -> Option<Self> {
        let (mut numbers, mut strings, mut starts) = (Vec::new(), Strings::default(), vec![0]);
        let listed = (parts.iter()).any(|part| matches!(part, Self::Texts(_, Some(_))));
        for part in parts {
            match part {
                Self::Numbers(more) => numbers.extend(more),
                Self::Texts(more, _) => {
                    if listed {
                        starts.extend((0..part.rows()).map(|r| strings.len() + part.span(r).end));
                    }
                    strings.extend(more);
                }
            }
        }
        if numbers.is_empty() {
            return Some(Self::Texts(strings, listed.then_some(starts)));
        }
        (strings.is_empty() && !listed).then_some(Self::Numbers(numbers))
    }

    /// Whether every row is an id in its one spelling, as far as a glance can tell.
    ///
    /// Text fails if it is empty, is not ASCII, has space around it, or could be a number with a
    /// point or an exponent, a spreadsheet's error, or a list or record that is spelled out.
    pub fn holds_tidy_ids(&self) -> bool {
        let is_tidy = |text: &str| {
            let ends_in_point_zero = text.trim_end_matches('0').ends_with('.');
            text.is_ascii()
                && text.starts_with(|first: char| first.is_ascii_graphic())
                && text.ends_with(|last: char| last.is_ascii_graphic())
                && !(text.starts_with(['#', '[', '{']) || text.contains('+') || ends_in_point_zero)
        };
        match self {
            Self::Numbers(_) => true,
            Self::Texts(strings, None) => (0..strings.len()).all(|row| is_tidy(strings.get(row))),
            Self::Texts(..) => false,
        }
    }

    fn id(&self, row: usize) -> Id<'_> {
        if let Self::Numbers(numbers) = self {
            return Id::Number(numbers[row]);
        }
        let text = self.texts(row).next().unwrap_or_default();
        let plain = text == "0" || !text.trim_start_matches('-').starts_with(['0', '+']);
        (text.parse().ok().filter(|_| plain)).map_or(Id::Text(text), Id::Number)
    }

    /// The hash of the id in a row, which is the same in every process.
    pub fn hash(&self, row: usize) -> u64 {
        FixedState::default().hash_one(self.id(row))
    }
}

/// Python's limit for a cell. A longer one is left to its parser, which words the error.
const LONGEST_CELL: usize = 131_072;

/// The columns of a table's lines, without the space around each cell.
///
/// Whatever is unusual gives `None`, for a slower parser to judge: a row that is blank, spans
/// lines, has another `width` or starts with one of the `header`'s names, and any odd quote.
pub fn cut_table<'a>(
    lines: impl Iterator<Item = &'a str>,
    separator: char,
    width: usize,
    header: &[String],
) -> Option<Vec<Column>> {
    let is_space = |c: char| c.is_whitespace() || ('\x1c'..='\x1f').contains(&c);
    let mut columns = vec![Strings::default(); width];
    for line in lines {
        if line.len() > LONGEST_CELL {
            return None;
        }
        let (mut rest, mut is_blank) = (Some(line), true);
        for (number, column) in columns.iter_mut().enumerate() {
            let (cell, after) = first_cell(rest?, separator)?;
            let cell = cell.trim_matches(is_space);
            if number == 0 && header.iter().any(|name| name == cell) {
                return None;
            }
            column.push(cell);
            (rest, is_blank) = (after, is_blank && cell.is_empty());
        }
        if rest.is_some() || is_blank {
            return None;
        }
    }
    Some(
        columns
            .into_iter()
            .map(|strings| Column::Texts(strings, None))
            .collect(),
    )
}

/// The first cell of `text`, and what follows its separator if it has one.
fn first_cell(text: &str, separator: char) -> Option<(Cow<'_, str>, Option<&str>)> {
    let Some(quoted) = text.trim_start_matches(' ').strip_prefix('"') else {
        let (cell, rest) = match text.split_once(separator) {
            Some((cell, rest)) => (cell, Some(rest)),
            None => (text, None),
        };
        return (!cell.contains('\r')).then_some((Cow::Borrowed(cell), rest));
    };
    let mut end = quoted.find('"')?;
    while quoted[end + 1..].starts_with('"') {
        end += 2 + quoted[end + 2..].find('"')?;
    }
    let (cell, after) = (&quoted[..end], &quoted[end + 1..]);
    if quoted[..=end].contains("\\\"") {
        return None;
    }
    let rest = match after {
        "" => None,
        _ => Some(after.strip_prefix(separator)?),
    };
    Some((Cow::Owned(cell.replace("\"\"", "\"")), rest))
}

/// The row in which each id of a column first stands.
pub struct Index(HashTable<u32>);

impl Index {
    pub fn new(ids: &Column) -> Self {
        let mut table = HashTable::with_capacity(ids.rows());
        for row in 0..ids.rows() {
            let id = ids.id(row);
            let same = |&other: &u32| ids.id(other as usize) == id;
            let entry = table.entry(ids.hash(row), same, |&other| ids.hash(other as usize));
            entry.or_insert(row as u32);
        }
        Self(table)
    }

    pub fn distinct(&self) -> usize {
        self.0.len()
    }

    /// For each of `wanted`, its first row among `ids`, of which this is the index, or -1.
    pub fn find(&self, ids: &Column, wanted: &Column) -> Vec<i64> {
        let find = |row| {
            let id = wanted.id(row);
            let found = (self.0).find(wanted.hash(row), |&own| ids.id(own as usize) == id);
            found.map_or(-1, |&own| i64::from(own))
        };
        (0..wanted.rows()).map(find).collect()
    }

    /// Each id's first row, all the rows with those of one id together, and how many each id has.
    pub fn groups(&self, ids: &Column) -> [Vec<i64>; 3] {
        let firsts = self.find(ids, ids);
        let mut rows: Vec<i64> = (0..firsts.len() as i64).collect();
        rows.sort_by_key(|&row| firsts[row as usize]);
        let runs = rows.chunk_by(|&a, &b| firsts[a as usize] == firsts[b as usize]);
        let (heads, counts) = runs.map(|run| (run[0], run.len() as i64)).unzip();
        [heads, rows, counts]
    }
}
