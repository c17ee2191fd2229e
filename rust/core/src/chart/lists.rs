//! Many short lists in one allocation, which loads and is freed at once.

use std::ops::Index;

use serde::{Deserialize, Serialize};

#[derive(Serialize, Deserialize)]
pub struct Lists<T> {
    starts: Vec<u32>,
    items: Vec<T>,
}

impl<T> Lists<T> {
    /// Puts each item in the list that its key names, keeping their order.
    pub fn grouped(count: usize, keyed: impl IntoIterator<Item = (usize, T)>) -> Self {
        let mut lists: Vec<_> = (0..count).map(|_| Vec::new()).collect();
        for (key, item) in keyed {
            lists[key].push(item);
        }
        lists.into_iter().collect()
    }

    pub fn len(&self) -> usize {
        self.starts.len() - 1
    }
}

impl<T, List: IntoIterator<Item = T>> FromIterator<List> for Lists<T> {
    fn from_iter<I: IntoIterator<Item = List>>(lists: I) -> Self {
        let (mut starts, mut items) = (vec![0], Vec::new());
        for list in lists {
            items.extend(list);
            starts.push(items.len() as u32);
        }
        Self { starts, items }
    }
}

impl<T, Key: Into<usize>> Index<Key> for Lists<T> {
    type Output = [T];

    #[inline(always)]
    fn index(&self, key: Key) -> &[T] {
        let key = key.into();
        &self.items[self.starts[key] as usize..self.starts[key + 1] as usize]
    }
}
