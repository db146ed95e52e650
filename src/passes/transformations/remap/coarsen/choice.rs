//! Chooses a kernel's items: neighbours where they can share wide accesses, and otherwise ones that need nothing.

use std::collections::BTreeSet;

use super::body::Body;
use super::cost::{Cost, wide_accesses};
use super::items::Items;
use super::turns::TURNS;
use super::variation::Variation;
use super::versions::Versions;
use crate::analysis::index::{Atom, Expression};
use crate::llvm::Instruction;
use crate::passes::Pass;
use crate::passes::mapping::{Dimension, Layout, Mapping};
use crate::passes::transformations::remap::Proposals;
use crate::passes::transformations::remap::logical::Logical;
use crate::passes::variant::{ALIGNMENT, Precondition};

/// How many items there are along the first two dimensions.
type Counts = [u32; 2];

/// How many threads a block has along them, if its threads share the loads of a loop, and if they share a row's.
const PATCH_THREADS: Counts = [16, 16];
const WIDE_ROW_THREADS: Counts = [32, 4];
/// How much shared memory a block may have for each of its threads, before fewer blocks fit a multiprocessor.
const SHARED_BYTES_PER_THREAD: u64 = 96;
/// How much of it a launch is expected to ask for at most.
const DYNAMIC_BYTES_PER_THREAD: u64 = 16;
/// How many threads a block is taken to have, if that is not known.
const USUAL_THREADS: u64 = 256;

pub fn propose(logical: &Logical<'_, '_>, proposals: &mut Proposals) {
    let choose = |body: Body<'_, '_>| {
        let chooser = Chooser { body: &body, base: &proposals.base };
        if body.is_block() { chooser.blocks().map(|only| vec![only]) } else { chooser.threads() }
    };
    match Body::of(logical, logical.entry_test().block()).and_then(choose) {
        Ok(mappings) => proposals.offered.extend(mappings),
        Err(reason) => proposals.decline(Pass::Coarsen, format!("a thread does no other's work: {reason}")),
    }
}

struct Chooser<'a, 'm> {
    body: &'a Body<'a, 'm>,
    base: &'a Mapping,
}

impl<'m> Chooser<'_, 'm> {
    fn blocks(&self) -> Result<Mapping, &'static str> {
        let (logical, shared) = (self.body.logical, &self.body.shared);
        if shared.dynamic().any(|variable| logical.tree.module.low_zero_bits(variable.value()) > ALIGNMENT.ilog2()) {
            return Err("its shared memory needs an unusual alignment");
        }
        let threads = logical.variant.threads().unwrap_or(USUAL_THREADS);
        let dynamic = shared.dynamic().next().map(|_| threads * DYNAMIC_BYTES_PER_THREAD);
        let bytes = shared.static_bytes(logical) + dynamic.unwrap_or(0);
        let room = logical.gpu.shared_bytes.min(threads * SHARED_BYTES_PER_THREAD);
        let fitting = [8, 4, 2].into_iter().filter(|&count| bytes * u64::from(count) <= room);
        let shapes = Vec::from_iter(fitting.map(|count| if self.has_room(0, count) { [count, 1] } else { [1, count] }));
        if shapes.is_empty() {
            return Err("several blocks would need too much shared memory");
        }
        let mut mapping = self.first_that_fits(&shapes, Layout::Strided, None)?;
        mapping.preconditions.extend(dynamic.map(Precondition::SharedAtMost));
        Versions::of(self.body, &Items(mapping.dimensions.clone())).obstacle(self.body).map_or(Ok(mapping), Err)
    }

    /// One or two mappings, the better last.
    fn threads(&self) -> Result<Vec<Mapping>, &'static str> {
        if self.has_busy_loop() {
            return Err("its loop already keeps many loads in flight");
        }
        let saved = |counts| Cost::of(self.body, &self.probe(counts)).saved_loads;
        let shares_rows = self.has_room(1, 2) && saved([1, 2]) > 2 * saved([1, 1]) + self.uniform_loads();
        let (plain, wide) = if self.has_room(0, 2) && self.has_room(1, 2) && self.is_outer_product() {
            let patch = |layout| self.first_that_fits(&[[4, 4], [4, 2], [2, 2]], layout, Some(PATCH_THREADS));
            (patch(Layout::Strided), patch(Layout::Neighbours).ok())
        } else if shares_rows {
            let shapes =
                self.width().map(|width| [[width, (16 / width).min(4)], [width, (16 / width).min(2)], [width, 1]]);
            let wide = shapes.map(|shapes| self.first_that_fits(&shapes, Layout::Neighbours, Some(WIDE_ROW_THREADS)));
            (self.first_that_fits(&[[1, 4], [1, 2]], Layout::Strided, None), wide.and_then(Result::ok))
        } else {
            let wide = self.width().map(|width| self.first_that_fits(&[[width, 1]], Layout::Neighbours, None));
            let is_long = self
                .base
                .side(self.base.dimensions[0])
                .most
                .is_none_or(|most| most >= 4 * self.base.dimensions[0].threads || !self.has_room(1, 4));
            let shapes = if is_long { [[4, 1], [2, 1]] } else { [[1, 4], [1, 2]] };
            (self.first_that_fits(&shapes, Layout::Strided, None), wide.and_then(Result::ok))
        };
        let is_of_size = |precondition: &Precondition| matches!(precondition, Precondition::Multiple(..));
        match wide.and_then(|wide| self.with_needs(wide)) {
            // Nearly every buffer is aligned, but sizes may well be odd.
            Some(wide) if wide.preconditions.iter().any(is_of_size) => Ok(plain.into_iter().chain([wide]).collect()),
            Some(wide) => Ok(vec![wide]),
            None => Ok(vec![plain?]),
        }
    }

    /// Whether a loop has loads that depend on only the first dimension, and loads that depend on only the second.
    fn is_outer_product(&self) -> bool {
        let probe = self.probe([2, 2]);
        let loads = || self.body.loads_in_loops();
        [0, 1].into_iter().all(|only| loads().any(|load| probe.get(*load) == probe.items.among([only])))
    }

    /// Whether the kernel has loops whose turns are the same for all items, and whose loads the items cannot share.
    fn has_busy_loop(&self) -> bool {
        let probe = self.probe([2, 2]);
        let is_own = |load: Instruction<'m>| {
            probe.get(*load) == probe.items.dimensions() && self.contiguous_size(load).is_none()
        };
        let mut loads = self.body.loads_in_loops().peekable();
        loads.peek().is_some() && loads.all(|load| is_own(load) && !probe.line.stop(load.block()).is_masked())
    }

    fn uniform_loads(&self) -> usize {
        let probe = self.probe([2, 2]);
        self.body
            .instructions()
            .filter(|&load| self.body.is_load_from_memory(load) && probe.copies(*load).len() == 1)
            .count()
    }

    /// How many neighbours make the widest access, if any access is contiguous.
    fn width(&self) -> Option<u32> {
        let sizes = BTreeSet::from_iter(self.body.instructions().filter_map(|access| self.contiguous_size(access)));
        Some((ALIGNMENT / sizes.last()?).max((ALIGNMENT / sizes.first()?).min(4)) as u32)
    }

    /// The bytes of an access, if it is narrow and neighbouring threads' lie side by side.
    fn contiguous_size(&self, access: Instruction<'m>) -> Option<u64> {
        let (index, along) = (self.body.logical.index(), Atom::Logical(self.base.dimensions[0].axis));
        let size = self.body.logical.tree.module.store_size(access.accessed_type()?);
        let (stride, _) = index.stride(&index.form(access.address()?, access), &along)?;
        (stride.as_constant() == Some(size.cast_signed()) && size.is_power_of_two() && size < ALIGNMENT).then_some(size)
    }

    /// Adds the fewest preconditions that make the most accesses wide, unless none can be.
    fn with_needs(&self, mut mapping: Mapping) -> Option<Mapping> {
        let (body, items) = (self.body, Items(mapping.dimensions.clone()));
        let (index, variation) = (body.logical.index(), Versions::of(body, &items).main);
        let mut needs = BTreeSet::new();
        for (access, address) in body.instructions().filter_map(|access| Some((access, access.address()?))) {
            for atom in index.form(address, access).atoms() {
                match atom {
                    Atom::Opaque(buffer) if buffer.ty().is_pointer() => {
                        needs.extend(body.input(*buffer).map(Precondition::Aligned))
                    }
                    Atom::Fixed(number) if body.logical.host_knows(number) => needs.extend(
                        Expression::inputs(number)
                            .into_iter()
                            .map(|own| Precondition::Multiple(own, items.0[0].items.max(TURNS))),
                    ),
                    _ => {}
                }
            }
        }
        let count = |needs: &BTreeSet<_>| wide_accesses(body, &variation, &(needs | &body.preconditions));
        let most = Some(count(&needs)).filter(|&most| most > 0)?;
        for need in needs.clone().into_iter().rev() {
            needs.remove(&need);
            needs.extend((count(&needs) < most).then_some(need));
        }
        mapping.preconditions.extend(needs);
        Some(mapping)
    }

    fn first_that_fits(
        &self,
        shapes: &[Counts],
        layout: Layout,
        threads: Option<Counts>,
    ) -> Result<Mapping, &'static str> {
        let mut reason = "it has too few threads";
        for &counts in shapes.iter().filter(|counts| self.has_room(0, counts[0]) && self.has_room(1, counts[1])) {
            let dimensions = self.dimensions(counts, layout, threads);
            match Cost::of(self.body, &Versions::of(self.body, &Items(dimensions.clone())).main).excess() {
                Some(excess) => reason = excess,
                None => return Ok(Mapping { dimensions, ..self.base.clone() }),
            }
        }
        Err(reason)
    }

    /// Whether the box may be long enough along a dimension for so many items.
    fn has_room(&self, dimension: usize, count: u32) -> bool {
        let side = self.base.dimensions.get(dimension).map(|&own| self.base.side(own));
        count == 1 || side.is_some_and(|side| side.most.is_none_or(|most| most >= count))
    }

    /// The base's dimensions with items. The threads that one of them has no use for go to the next.
    fn dimensions(&self, counts: Counts, layout: Layout, threads: Option<Counts>) -> Vec<Dimension> {
        let mut spare = 1;
        let with_items = |(position, &own): (usize, &Dimension)| {
            let items = counts.get(position).copied().unwrap_or(1);
            let wanted = spare * threads.map_or(own.threads, |threads| threads.get(position).copied().unwrap_or(1));
            let useful = self.base.side(own).most.map_or(wanted, |most| most.div_ceil(items).next_power_of_two());
            spare = wanted / wanted.min(useful);
            Dimension {
                threads: wanted.min(useful),
                items,
                layout: if position == 0 { layout } else { Layout::Neighbours },
                ..own
            }
        };
        self.base.dimensions.iter().enumerate().map(with_items).collect()
    }

    fn probe(&self, counts: Counts) -> Variation<'m> {
        Versions::of(self.body, &Items(self.dimensions(counts, Layout::Neighbours, None))).main
    }
}
