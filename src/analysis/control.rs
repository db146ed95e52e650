//! Post-dominators and control dependence: where the paths from a branch meet again, and what each branch decides.

use std::collections::{HashMap, HashSet};

use crate::llvm::{Block, Function, Instruction};

/// How one function's branches govern its blocks. It goes stale when they change. A path that never ends is ignored.
pub struct Control<'m> {
    /// Each block's immediate post-dominator, where `None` is the function's end.
    rejoins: HashMap<Block<'m>, Option<Block<'m>>>,
    deciders: HashMap<Block<'m>, Vec<Instruction<'m>>>,
}

impl<'m> Control<'m> {
    /// Analyses a definition, by the algorithm of Cooper, Harvey and Kennedy.
    pub fn of(function: Function<'m>) -> Self {
        let order = backward_post_order(function);
        let ranks: HashMap<_, _> = order.iter().zip(0..).map(|(&block, rank)| (block, rank)).collect();
        let rank = |block: Option<Block<'m>>| block.map_or(usize::MAX, |block| ranks[&block]);
        let (mut rejoins, mut has_changed) = (HashMap::new(), true);
        while std::mem::take(&mut has_changed) {
            for &block in order.iter().rev() {
                let meet = |mut one: Option<Block<'m>>, mut other| {
                    while one != other {
                        let lower = if rank(one) < rank(other) { &mut one } else { &mut other };
                        *lower = lower.and_then(|block| rejoins[&block]);
                    }
                    one
                };
                let known = block.successors().filter(|next| rejoins.contains_key(next));
                let rejoin = known.map(Some).reduce(meet).flatten();
                has_changed |= rejoins.insert(block, rejoin) != Some(rejoin);
            }
        }

        let mut deciders: HashMap<_, Vec<_>> = HashMap::new();
        for &block in &order {
            for next in block.successors().filter(|next| rejoins.contains_key(next)) {
                let onwards = std::iter::successors(Some(next), |block| rejoins[block]);
                for decided in onwards.take_while(|&found| Some(found) != rejoins[&block]) {
                    deciders.entry(decided).or_default().push(block.terminator());
                }
            }
        }
        Self { rejoins, deciders }
    }

    /// The first block after this one that every path from it passes, unless they only meet at the function's end.
    pub fn rejoin(&self, block: Block<'m>) -> Option<Block<'m>> {
        *self.rejoins.get(&block)?
    }

    /// The branches that directly decide whether a block runs. Those that leave a loop decide its next iteration.
    pub fn deciders(&self, block: Block<'m>) -> &[Instruction<'m>] {
        self.deciders.get(&block).map_or(&[], Vec::as_slice)
    }
}

/// The blocks from which the function can end, in the post-order of a search that starts at its ends.
fn backward_post_order(function: Function<'_>) -> Vec<Block<'_>> {
    let ends = function.blocks().filter(|block| block.successors().next().is_none());
    let (mut order, mut seen, mut pending) = (Vec::new(), HashSet::new(), Vec::from_iter(ends.map(|end| (end, false))));
    while let Some((block, is_finished)) = pending.pop() {
        if is_finished {
            order.push(block);
        } else if seen.insert(block) {
            pending.push((block, true));
            pending.extend(block.predecessors().into_iter().map(|from| (from, false)));
        }
    }
    order
}
