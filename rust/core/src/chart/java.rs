//! Reads the part of Java's Object Serialization Stream Protocol that the grammar file uses.

use std::rc::Rc;

/// Far deeper than the grammar's objects nest, and shallow enough for any thread's stack.
const DEEPEST: usize = 64;
const FIRST_HANDLE: usize = 0x7E_0000;

#[derive(Clone, Copy, PartialEq)]
pub enum Value {
    /// Null, or something that the grammar has no use for.
    Nothing,
    Number(f64),
    Handle(usize),
    EndOfBlock,
}

struct Class {
    name: String,
    /// Each field's type code and name.
    fields: Vec<(u8, String)>,
    writes_items: bool,
}

enum Entry {
    Other,
    Text(String),
    /// A class, after its ancestors.
    Lineage(Vec<Rc<Class>>),
    Object {
        lineage: usize,
        fields: Vec<Value>,
        items: Vec<Value>,
    },
}

/// The objects of a stream. Every method gives `None` for what is damaged or missing.
pub struct Stream<'a> {
    rest: &'a [u8],
    entries: Vec<Entry>,
}

impl<'a> Stream<'a> {
    /// The stream and its top object.
    pub fn read(bytes: &'a [u8]) -> Option<(Self, Value)> {
        let rest = bytes.strip_prefix(&[0xAC, 0xED, 0, 5])?;
        let entries = Vec::new();
        let mut stream = Self { rest, entries };
        let top = stream.value(0)?;
        Some((stream, top))
    }

    /// Follows field names that are joined by dots.
    pub fn field(&self, object: Value, path: &str) -> Option<Value> {
        path.split('.').try_fold(object, |object, name| {
            let Entry::Object {
                lineage, fields, ..
            } = self.entry(object)?
            else {
                return None;
            };
            let classes = self.lineage(Value::Handle(*lineage))?;
            let mut names = classes.iter().flat_map(|class| &class.fields);
            fields
                .get(names.position(|field| field.1 == name)?)
                .copied()
        })
    }

    pub fn number(&self, object: Value, path: &str) -> Option<f64> {
        match self.field(object, path)? {
            Value::Number(number) if number.is_finite() => Some(number),
            _ => None,
        }
    }

    /// A list's elements, or a map's keys and values in turn.
    pub fn items(&self, object: Value, path: &str) -> Option<&[Value]> {
        match self.entry(self.field(object, path)?)? {
            Entry::Object { items, .. } => Some(items),
            _ => None,
        }
    }

    pub fn texts(&self, object: Value, path: &str) -> Option<Vec<&str>> {
        let text = |&item| match self.entry(item)? {
            Entry::Text(text) => Some(text.as_str()),
            _ => None,
        };
        self.items(object, path)?.iter().map(text).collect()
    }

    fn entry(&self, value: Value) -> Option<&Entry> {
        match value {
            Value::Handle(handle) => self.entries.get(handle),
            _ => None,
        }
    }

    fn lineage(&self, value: Value) -> Option<&[Rc<Class>]> {
        match self.entry(value) {
            Some(Entry::Lineage(classes)) => Some(classes),
            _ => (value == Value::Nothing).then_some(&[]),
        }
    }

    fn take<const N: usize>(&mut self) -> Option<[u8; N]> {
        self.rest.split_off(..N)?.try_into().ok()
    }

    fn text(&mut self) -> Option<String> {
        let length = usize::from(u16::from_be_bytes(self.take()?));
        Some(String::from_utf8_lossy(self.rest.split_off(..length)?).into_owned())
    }

    fn typed(&mut self, code: u8, depth: usize) -> Option<Value> {
        Some(Value::Number(match code {
            b'B' | b'Z' => i8::from_be_bytes(self.take()?).into(),
            b'C' | b'S' => i16::from_be_bytes(self.take()?).into(),
            b'I' => i32::from_be_bytes(self.take()?).into(),
            b'J' => i64::from_be_bytes(self.take()?) as f64,
            b'F' => f32::from_be_bytes(self.take()?).into(),
            b'D' => f64::from_be_bytes(self.take()?),
            _ => return self.value(depth),
        }))
    }

    fn items_to_end(&mut self, items: &mut Vec<Value>, depth: usize) -> Option<()> {
        loop {
            if let [0x77, length, rest @ ..] = self.rest {
                self.rest = rest.get(usize::from(*length)..)?;
                continue;
            }
            match self.value(depth)? {
                Value::EndOfBlock => return Some(()),
                item => items.push(item),
            }
        }
    }

    fn value(&mut self, depth: usize) -> Option<Value> {
        let ([code], depth) = (self.take()?, (depth < DEEPEST).then_some(depth + 1)?);
        let class = match code {
            0x70 => return Some(Value::Nothing),
            0x71 => {
                let handle = u32::from_be_bytes(self.take()?) as usize;
                return handle.checked_sub(FIRST_HANDLE).map(Value::Handle);
            }
            0x78 => return Some(Value::EndOfBlock),
            0x72 | 0x74 => Value::Nothing,
            0x73 | 0x75 | 0x7E => self.value(depth)?,
            _ => return None,
        };
        // The handle is given out before the contents are read, which may refer to it.
        let handle = self.entries.len();
        self.entries.push(Entry::Other);
        self.entries[handle] = match code {
            0x72 => self.class(depth)?,
            0x73 => self.object(class, depth)?,
            0x74 => Entry::Text(self.text()?),
            0x75 => {
                let element = *self.lineage(class)?.last()?.name.as_bytes().get(1)?;
                for _ in 0..u32::from_be_bytes(self.take()?) {
                    self.typed(element, depth)?;
                }
                Entry::Other
            }
            _ => self.value(depth).map(|_| Entry::Other)?,
        };
        Some(Value::Handle(handle))
    }

    fn class(&mut self, depth: usize) -> Option<Entry> {
        let name = self.text()?;
        let [.., flags] = self.take::<9>()?;
        let mut fields = Vec::new();
        for _ in 0..u16::from_be_bytes(self.take()?) {
            let [code] = self.take()?;
            fields.push((code, self.text()?));
            if matches!(code, b'L' | b'[') {
                self.value(depth)?;
            }
        }
        self.items_to_end(&mut Vec::new(), depth)?;
        let parent = self.value(depth)?;
        let mut classes = self.lineage(parent)?.to_vec();
        classes.push(Rc::new(Class {
            name,
            fields,
            writes_items: flags & 1 == 1,
        }));
        (classes.len() < DEEPEST).then_some(Entry::Lineage(classes))
    }

    fn object(&mut self, class: Value, depth: usize) -> Option<Entry> {
        let Value::Handle(lineage) = class else {
            return None;
        };
        let (mut fields, mut items) = (Vec::new(), Vec::new());
        for class in self.lineage(class)?.to_vec() {
            for &(code, _) in &class.fields {
                fields.push(self.typed(code, depth)?);
            }
            if class.writes_items {
                self.items_to_end(&mut items, depth)?;
            }
        }
        Some(Entry::Object {
            lineage,
            fields,
            items,
        })
    }
}
