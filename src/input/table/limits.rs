//! Size limits of a table.

pub(crate) const MAX_MEBIBYTES: u64 = 128;
pub(crate) const MAX_COLUMNS: usize = 5_000;
pub(crate) const MAX_CELLS: usize = 20_000_000;
