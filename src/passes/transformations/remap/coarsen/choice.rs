//! Chooses a kernel's items: neighbours where they can share wide accesses, and otherwise ones that need nothing.

use super::body::Body;
use super::cost::Cost;
use super::items::Items;
use super::variation::Variation;
use super::versions::Versions;
use super::width;
use crate::analysis::index::Atom;
use crate::llvm::{Instruction, Loop};
use crate::passes::Pass;
use crate::passes::mapping::{Dimension, Layout, Mapping};
use crate::passes::transformations::remap::Proposals;
use crate::passes::transformations::remap::logical::Logical;
use crate::passes::variant::Precondition;

/// How many items there are along the first two dimensions.
type Counts = [u32; 2];

/// The shapes to try, the best first.
const PATCHES: [Counts; 3] = [[4, 4], [4, 2], [2, 2]];
const ROWS: [Counts; 2] = [[1, 4], [1, 2]];
const COLUMNS: [Counts; 2] = [[4, 1], [2, 1]];
const MAX_ITEMS: u32 = 16;
/// How many threads a block has along them, if its threads share the loads of a loop, and if they share a row's.
const PATCH_THREADS: Counts = [8, 8];
const WIDE_ROW_THREADS: Counts = [32, 4];
/// How many threads must fit a multiprocessor. Left to itself, the assembler may spill a little to fit more.
const RESIDENT_THREADS: u64 = 512;
const WIDE_ROW_BLOCKS: u32 = RESIDENT_THREADS as u32 / (WIDE_ROW_THREADS[0] * WIDE_ROW_THREADS[1]);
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
        if shared.is_overaligned(logical) {
            return Err("its shared memory needs an unusual alignment");
        }
        let threads = logical.variant.threads().unwrap_or(USUAL_THREADS);
        let dynamic = shared.has_dynamic().then_some(threads * DYNAMIC_BYTES_PER_THREAD);
        let bytes = shared.static_bytes(logical) + dynamic.unwrap_or(0);
        let room = logical.gpu.shared_bytes.min(threads * SHARED_BYTES_PER_THREAD);
        let fitting = [8, 4, 2].into_iter().filter(|&count| bytes * u64::from(count) <= room);
        let shapes = Vec::from_iter(fitting.map(|count| if self.has_room(0, count) { [count, 1] } else { [1, count] }));
        if shapes.is_empty() {
            return Err("several blocks would need too much shared memory");
        }
        let mut mapping = self.first_that_fits(&shapes, Layout::Strided, None)?;
        mapping.resident_blocks = Some((RESIDENT_THREADS / threads).max(1) as u32);
        mapping.preconditions.extend(dynamic.map(Precondition::SharedAtMost));
        Versions::of(self.body, &Items(mapping.dimensions.clone())).obstacle(self.body).map_or(Ok(mapping), Err)
    }

    /// One or two mappings, the better last.
    fn threads(&self) -> Result<Vec<Mapping>, &'static str> {
        if self.has_busy_loop() {
            return Err("its loop already keeps many loads in flight");
        }
        if self.has_unshared_nest() {
            return Err("its nest of loops has no load that threads share");
        }
        let width = width::neighbours(self.body, self.base.dimensions[0].axis);
        let strided = |shapes: &[Counts], threads| self.first_that_fits(shapes, Layout::Strided, threads);
        let side_by_side = |shapes: &[Counts], threads| self.first_that_fits(shapes, Layout::Neighbours, threads).ok();
        let (plain, wide) = if self.is_outer_product() {
            (strided(&PATCHES, Some(PATCH_THREADS)), side_by_side(&PATCHES, Some(PATCH_THREADS)))
        } else if self.rows_share_loads() {
            let shapes = |width: u32| [4, 2, 1].map(|rows| [width, (MAX_ITEMS / width).min(rows)]);
            let wide = width.and_then(|width| side_by_side(&shapes(width), Some(WIDE_ROW_THREADS)));
            (strided(&ROWS, None), wide.map(|wide| Mapping { resident_blocks: Some(WIDE_ROW_BLOCKS), ..wide }))
        } else {
            let is_short = !self.has_room(0, COLUMNS[0][0] * self.base.dimensions[0].threads) && self.has_room(1, 4);
            // The jam of a nest of loops is too slow to build twice.
            let width = width.filter(|_| self.body.loops().all().all(Loop::is_innermost));
            (
                strided(if is_short { &ROWS } else { &COLUMNS }, None),
                width.and_then(|width| side_by_side(&[[width, 1]], None)),
            )
        };
        let is_of_size = |precondition: &Precondition| matches!(precondition, Precondition::Multiple(..));
        match wide.and_then(|wide| width::with_preconditions(self.body, wide)) {
            // Nearly every buffer is aligned, but sizes may well be odd.
            Some(wide) if wide.preconditions.iter().any(is_of_size) => Ok(plain.into_iter().chain([wide]).collect()),
            Some(wide) => Ok(vec![wide]),
            None => Ok(vec![plain?]),
        }
    }

    /// Whether a loop has loads that depend on only the first dimension, and loads that depend on only the second.
    fn is_outer_product(&self) -> bool {
        let probe = self.probe([2, 2]);
        let has_own_load = |only| self.body.loads_in_loops().any(|load| probe.get(*load) == probe.items.among([only]));
        [0, 1].into_iter().all(|dimension| self.has_room(dimension, 2) && has_own_load(dimension))
    }

    /// Whether two rows have loads in common, other than those that all threads make.
    fn rows_share_loads(&self) -> bool {
        let (saved, probe) = (|counts| Cost::of(self.body, &self.probe(counts)).saved_loads, self.probe([2, 2]));
        let is_uniform =
            |&load: &Instruction<'m>| self.body.is_load_from_memory(load) && probe.copies(*load).len() == 1;
        self.has_room(1, 2) && saved([1, 2]) > 2 * saved([1, 1]) + self.body.instructions().filter(is_uniform).count()
    }

    /// Whether its loops only walk along each thread's own data, with the same turns for all.
    fn has_busy_loop(&self) -> bool {
        let (probe, index) = (self.probe([2, 2]), self.body.logical.index());
        let is_own_walk = |load: Instruction<'m>| {
            let counter = self.body.loops().around(load.block()).map(|own| Atom::Counter(own.header()));
            counter.is_some_and(|counter| index.stride(&index.form(load.operand(0), load), &counter).is_some())
                && probe.get(*load) == probe.items.dimensions()
                && !probe.line.stop(load.block()).is_masked()
                && width::contiguous_size(self.body, load, self.base.dimensions[0].axis).is_none()
        };
        self.body.loads_in_loops().next().is_some() && self.body.loads_in_loops().all(is_own_walk)
    }

    /// Whether it has one axis and a nest of loops, so that items would only make a few long threads fewer and longer.
    fn has_unshared_nest(&self) -> bool {
        let probe = self.probe([2, 1]);
        let is_shared = |load: Instruction<'m>| probe.copies(*load).len() == 1;
        self.base.dimensions.len() == 1
            && !self.body.loops().all().all(Loop::is_innermost)
            && !self.body.loads_in_loops().any(is_shared)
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
            match Cost::of(self.body, &Versions::of(self.body, &Items(dimensions.clone())).main).excess(self.body) {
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
