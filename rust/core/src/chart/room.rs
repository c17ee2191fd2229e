//! The memory that charts are filled in.

use std::sync::Mutex;

use memmap2::MmapMut;

use super::batches::USUAL_BYTES;
use super::fill::Cost;
use super::layout::Layout;
use crate::{Error, Result};

/// The most that stays mapped between calls.
const SPARE_BYTES: usize = 160 << 20;

/// Memory that earlier charts have left. The system would clear it again, at a tenth of the time
/// of parsing. Nobody waits for the lock, so a forked child that inherits it held still runs.
#[derive(Default)]
pub struct Spare(Mutex<Vec<MmapMut>>);

impl Spare {
    fn take(&self, bytes: usize) -> Option<MmapMut> {
        let mut maps = self.0.try_lock().ok()?;
        let place = maps.iter().position(|map| map.len() >= bytes)?;
        Some(maps.remove(place))
    }

    /// Of the maps that fit the limit, the larger are kept.
    fn give(&self, map: MmapMut) {
        if let Ok(mut maps) = self.0.try_lock()
            && map.len() <= SPARE_BYTES
        {
            maps.push(map);
            maps.sort_by_key(|map| map.len());
            while maps.iter().map(|map| map.len()).sum::<usize>() > SPARE_BYTES {
                maps.remove(0);
            }
        }
    }
}

/// The memory of a chart, which a thread keeps from batch to batch.
pub struct Room<'a> {
    spare: &'a Spare,
    map: Option<MmapMut>,
}

impl<'a> Room<'a> {
    pub fn new(spare: &'a Spare) -> Self {
        Self { spare, map: None }
    }

    pub fn costs<C: Cost>(&mut self, layout: &Layout) -> Result<&mut [C]> {
        let bytes = layout.size * size_of::<C>();
        let own = self.map.take().filter(|map| map.len() >= bytes);
        let map = match own.or_else(|| self.spare.take(bytes)) {
            Some(map) => map,
            // Only the pages that are used count, and the next batch then fits the same map.
            None => mapped(bytes.max(USUAL_BYTES))?,
        };
        Ok(bytemuck::cast_slice_mut(&mut self.map.insert(map)[..bytes]))
    }

    pub fn leave(&mut self) {
        if let Some(map) = self.map.take() {
            self.spare.give(map);
        }
    }
}

impl Drop for Room<'_> {
    fn drop(&mut self) {
        self.leave();
    }
}

fn mapped(bytes: usize) -> Result<MmapMut> {
    let map = MmapMut::map_anon(bytes).map_err(|error| {
        let megabytes = bytes >> 20;
        Error::Input(format!(
            "The parser cannot get {megabytes} MB of memory: {error}."
        ))
    })?;
    // Rows are read from all over the chart, so small pages thrash the address cache.
    #[cfg(target_os = "linux")]
    let _ = map.advise(memmap2::Advice::HugePage);
    Ok(map)
}
