//! What it takes for two accesses never to touch the same bytes, whichever threads make them.

use super::{Access, Accesses, Origin, Pairs};

/// The address space of a GPU's constant memory, on NVPTX and AMDGPU alike.
const CONSTANT_ADDRESS_SPACE: u32 = 4;

impl<'m> Accesses<'_, 'm> {
    /// The pairs of buffers that must be disjoint for an access to miss a write to buffers, if any would do.
    pub fn separation(&self, write: &Access<'m>, other: &Access<'m>) -> Option<Pairs> {
        let is_constant = other.pointer.without_offsets().ty().address_space() == Some(CONSTANT_ADDRESS_SPACE);
        if is_constant || self.is_elsewhere(write, other, &Pairs::new()) {
            return Some(Pairs::new());
        }
        let pairs =
            Pairs::from_iter(write.buffers().flat_map(|written| other.buffers().map(move |own| (written, own))));
        let is_traced = write.is_of_buffers() && !other.origins.contains(&Origin::Unknown);
        (is_traced && pairs.iter().all(|(written, own)| written != own)).then_some(pairs)
    }
}
