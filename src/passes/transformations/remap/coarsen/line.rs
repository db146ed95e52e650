//! Lays a function's blocks out in a line, so that items which take different branches can take them in turn.
//!
//! This is Moll and Hack's partial control-flow linearisation. Control always goes on to the earliest block that some
//! item wants, and the other items wait at theirs. So a branch that is the same for all items stays a branch, and a
//! block needs a mask only if items may be waiting elsewhere.

use std::collections::{BTreeSet, HashMap, HashSet};

use super::items::Dimensions;
use crate::llvm::{Block, Loops, Opcode};

/// The blocks in order, with what is known of the items at each.
pub(super) struct Line<'m> {
    pub stops: Vec<Stop<'m>>,
    positions: HashMap<Block<'m>, usize>,
}

/// One block of a [`Line`].
#[derive(Clone, PartialEq)]
pub(super) struct Stop<'m> {
    pub block: Block<'m>,
    /// The positions at which other items may be waiting while this runs.
    pub waiting: BTreeSet<usize>,
    /// Whether control may come here although no item does.
    pub may_be_empty: bool,
    /// Along which dimensions items may come by different edges, or from different turns of a loop.
    pub joins: Dimensions,
    /// Along which dimensions the items that wait differ from those that are here.
    pub parts: Dimensions,
}

impl Stop<'_> {
    pub fn is_masked(&self) -> bool {
        !self.waiting.is_empty()
    }
}

impl<'m> Line<'m> {
    /// Follows the items through blocks that are [`in_order`], given along which dimensions each one's branch differs.
    pub fn of(blocks: &[Block<'m>], differs: impl Fn(Block<'m>) -> Dimensions) -> Self {
        let (waiting, joins, parts) = Default::default();
        let first = Stop { block: blocks[0], waiting, may_be_empty: false, joins, parts };
        let stops = blocks.iter().map(|&block| Stop { block, ..first.clone() }).collect();
        let (mut line, mut before) = (Self { stops, positions: blocks.iter().copied().zip(0..).collect() }, Vec::new());
        while before != line.stops {
            before = line.stops.clone();
            for (from, &block) in blocks.iter().enumerate() {
                let targets = line.targets(block);
                match differs(block) {
                    Dimensions::NONE => targets.iter().for_each(|&to| line.follow(from, &[to], Dimensions::NONE)),
                    parts => line.follow(from, &targets, parts),
                }
                if line.stops[from].may_be_empty {
                    line.follow(from, &[], Dimensions::NONE);
                }
            }
        }
        line
    }

    pub fn position(&self, block: Block<'m>) -> usize {
        self.positions[&block]
    }

    pub fn stop(&self, block: Block<'m>) -> &Stop<'m> {
        &self.stops[self.position(block)]
    }

    /// The positions of a block's successors, each once.
    pub fn targets(&self, block: Block<'m>) -> Vec<usize> {
        Vec::from_iter(BTreeSet::from_iter(block.successors().map(|next| self.position(next))))
    }

    /// Where control goes from a stop, once its items have set out for these targets.
    pub fn next(&self, from: usize, targets: &[usize]) -> Option<usize> {
        self.stops[from].waiting.iter().chain(targets).copied().min()
    }

    fn follow(&mut self, from: usize, targets: &[usize], parts: Dimensions) {
        let (source, Some(next)) = (self.stops[from].clone(), self.next(from, targets)) else { return };
        for &target in targets.iter().filter(|target| source.waiting.contains(target)) {
            self.stops[target].joins |= source.parts;
        }
        let stop = &mut self.stops[next];
        stop.may_be_empty |= targets != [next];
        for &other in source.waiting.iter().chain(targets).filter(|&&other| other != next) {
            stop.waiting.insert(other);
            stop.parts |= source.parts | parts;
        }
    }
}

/// The blocks that can be reached, each before its successors, with each loop's together and the one return last.
/// There is no such order if a cycle has several entrances.
pub fn in_order<'m>(start: Block<'m>, loops: &Loops<'m>) -> Option<Vec<Block<'m>>> {
    let mut order = Vec::new();
    visit(start, loops, &mut HashSet::new(), &mut order);
    order.reverse();
    order.sort_by_key(|block| block.terminator().is(Opcode::Ret));
    let goes_round = |from, to| loops.headed_by(to).is_some_and(|own| own.contains(from));
    let is_in_place = |(position, &from): (usize, &Block<'m>)| {
        from.successors().all(|to| goes_round(from, to) || order[position + 1..].contains(&to))
    };
    order.iter().enumerate().all(is_in_place).then_some(order)
}

/// Adds blocks in post-order. What follows a loop is visited before what is in it.
fn visit<'m>(block: Block<'m>, loops: &Loops<'m>, seen: &mut HashSet<Block<'m>>, order: &mut Vec<Block<'m>>) {
    if seen.insert(block) {
        let mut onwards = Vec::from_iter(block.successors());
        if let Some(own) = loops.headed_by(block) {
            onwards.extend(own.blocks().flat_map(Block::successors).filter(|&next| !own.contains(next)));
        }
        onwards.into_iter().rev().for_each(|next| visit(next, loops, seen, order));
        order.push(block);
    }
}
