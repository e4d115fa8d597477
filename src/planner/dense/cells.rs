//! Memory for the dense array. With ordinary pages, faulting them in takes longer than the solve.

use std::ops::{Deref, DerefMut};

use memmap2::MmapMut;
use pulp::bytemuck;

const HUGE_PAGE_BYTES: usize = 2 << 20;

pub enum Cells {
    Heap(Vec<f64>),
    Mapped(MmapMut),
}

impl Cells {
    /// Returns `count` zeros.
    pub(crate) fn allocate(count: usize) -> Self {
        let byte_count = count * size_of::<f64>();
        match (byte_count >= 2 * HUGE_PAGE_BYTES).then(|| MmapMut::map_anon(byte_count)) {
            Some(Ok(map)) => {
                // Only a hint: the array works the same without huge pages.
                #[cfg(target_os = "linux")]
                let _ = map.advise(memmap2::Advice::HugePage);
                Self::Mapped(map)
            }
            _ => Self::Heap(vec![0.0; count]),
        }
    }
}

impl Deref for Cells {
    type Target = [f64];

    fn deref(&self) -> &[f64] {
        match self {
            Self::Heap(cells) => cells,
            Self::Mapped(map) => bytemuck::cast_slice(map),
        }
    }
}

impl DerefMut for Cells {
    fn deref_mut(&mut self) -> &mut [f64] {
        match self {
            Self::Heap(cells) => cells,
            Self::Mapped(map) => bytemuck::cast_slice_mut(map),
        }
    }
}
