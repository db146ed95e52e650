//! Picks the few tuples of values that account for most of a kernel's launches.

use std::cmp::Reverse;
use std::collections::{BTreeMap, BTreeSet};

use super::{Counts, Tuple, add_launches};
use crate::offload::Input;

/// The share of the launches, in percent, that makes a value or a tuple hot.
const HOT: u128 = 10;
/// The share that the chosen tuples are to account for between them.
const COVERED: u128 = 75;

/// At most `limit` hot tuples, the hottest first, each with its share of the launches in percent.
/// `useful_part` cuts a tuple down to the values that matter, so that the others do not tell launches apart.
pub(in crate::passes) fn hottest(
    counts: &Counts,
    limit: usize,
    useful_part: impl Fn(&Tuple) -> Tuple,
) -> Vec<(Tuple, u8)> {
    let total: u128 = counts.values().copied().map(u128::from).sum();
    let percent = |launches: u128| launches * 100 / total.max(1);
    let mut by_value: BTreeMap<(Input, u64), u128> = BTreeMap::new();
    for (tuple, &launches) in counts {
        tuple.iter().for_each(|(&input, &bits)| *by_value.entry((input, bits)).or_default() += u128::from(launches));
    }
    by_value.retain(|_, launches| percent(*launches) >= HOT);

    loop {
        let mut groups = Counts::new();
        for (tuple, &launches) in counts {
            let hot_values = tuple.clone().into_iter().filter(|value| by_value.contains_key(value)).collect();
            add_launches(&mut groups, useful_part(&hot_values), launches);
        }
        let most_varied = most_varied(&groups);
        let mut chosen: Vec<_> = groups.into_iter().map(|(tuple, launches)| (tuple, u128::from(launches))).collect();
        chosen.retain(|&(_, launches)| percent(launches) >= HOT);
        chosen.sort_by_key(|&(_, launches)| Reverse(launches));
        chosen.truncate(limit);

        // Values that are each hot may still come in too many combinations. Then one input has to go.
        match most_varied.filter(|_| percent(chosen.iter().map(|(_, launches)| launches).sum()) < COVERED) {
            Some(dropped) => by_value.retain(|&(input, _), _| input != dropped),
            None => {
                let chosen = chosen.into_iter().filter(|(tuple, _)| !tuple.is_empty());
                return chosen.map(|(tuple, launches)| (tuple, percent(launches) as u8)).collect();
            }
        }
    }
}

/// The input that splits the groups the most ways. Being absent is one way.
fn most_varied(groups: &Counts) -> Option<Input> {
    let inputs: BTreeSet<_> = groups.keys().flat_map(Tuple::keys).copied().collect();
    inputs.into_iter().max_by_key(|input| BTreeSet::from_iter(groups.keys().map(|tuple| tuple.get(input))).len())
}

#[cfg(test)]
mod tests {
    use super::*;

    fn tuple(values: &[(usize, u64)]) -> Tuple {
        values.iter().map(|&(index, bits)| (Input::Parameter(index), bits)).collect()
    }

    fn hottest_of(rows: impl IntoIterator<Item = (Tuple, u64)>) -> Vec<(Tuple, u8)> {
        hottest(&rows.into_iter().collect(), 4, Tuple::clone)
    }

    #[test]
    fn a_value_that_never_repeats_does_not_hide_one_that_does() {
        assert_eq!(hottest_of((0..50).map(|step| (tuple(&[(0, step), (1, 7)]), 1))), [(tuple(&[(1, 7)]), 100)]);
    }

    #[test]
    fn rare_values_are_left_out() {
        let rows = [(3, 30), (5, 65), (7, 5)].map(|(window, launches)| (tuple(&[(0, window)]), launches));
        assert_eq!(hottest_of(rows), [(tuple(&[(0, 5)]), 65), (tuple(&[(0, 3)]), 30)]);
    }

    #[test]
    fn too_many_combinations_cost_the_most_varied_input() {
        let rows = (0..16).map(|index| (tuple(&[(0, index / 2), (1, index % 2)]), 1));
        assert_eq!(hottest_of(rows), [(tuple(&[(1, 0)]), 50), (tuple(&[(1, 1)]), 50)]);
    }

    #[test]
    fn counts_may_be_zero_or_huge() {
        assert_eq!(hottest_of([(tuple(&[(0, 1)]), 0)]), []);
        assert_eq!(hottest_of([1, 2].map(|bits| (tuple(&[(0, bits)]), u64::MAX))).len(), 2);
    }
}
