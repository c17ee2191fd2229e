//! The memory that charts are filled in.

use memmap2::MmapMut;

use super::fill::Cost;
use super::layout::Layout;
use crate::{Error, Result};

/// The memory of a chart, which a thread keeps from batch to batch.
#[derive(Default)]
pub struct Room(Option<MmapMut>);

impl Room {
    pub fn costs<C: Cost>(&mut self, layout: &Layout) -> Result<&mut [C]> {
        let bytes = layout.size * size_of::<C>();
        let map = match self.0.take().filter(|map| map.len() >= bytes) {
            Some(map) => map,
            None => MmapMut::map_anon(bytes).map_err(|error| {
                Error::Input(format!(
                    "The parser cannot get {} MB of memory: {error}.",
                    bytes >> 20
                ))
            })?,
        };
        // Rows are read from all over the chart, so small pages thrash the address cache.
        #[cfg(target_os = "linux")]
        let _ = map.advise(memmap2::Advice::HugePage);
        Ok(bytemuck::cast_slice_mut(&mut self.0.insert(map)[..bytes]))
    }
}
