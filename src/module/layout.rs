//! Whether two data layouts agree on the data that crosses between them.

use std::collections::BTreeMap;

/// The rule that two layouts break, with what each says.
#[derive(Clone, PartialEq, Eq, Debug, thiserror::Error)]
#[error("{rule} differs ({first} and {second})")]
pub struct Incompatibility {
    /// What must be the same, such as `the byte order`.
    pub rule: String,
    /// What the first layout says.
    pub first: String,
    /// What the second layout says.
    pub second: String,
}

/// Checks that two layouts agree on each thing that both describe. An empty layout describes nothing.
///
/// Preferred alignments do not count, since they do not change where data is. Stack alignments count only if both
/// stacks are in the same address space.
///
/// ```
/// use hetlink::module::layout::check_compatible;
///
/// assert!(check_compatible("e-i64:64-S128", "e-p3:32:32-i64:64-S32-A5").is_ok());
/// assert_eq!(check_compatible("e-i64:64", "E-i64:64").unwrap_err().rule, "the byte order");
/// ```
pub fn check_compatible(first: &str, second: &str) -> Result<(), Incompatibility> {
    let mut second = facts(second);
    facts(first).into_iter().try_for_each(|(rule, first)| match second.remove(&rule) {
        Some(second) if second != first => Err(Incompatibility { rule, first, second }),
        _ => Ok(()),
    })
}

/// What a layout says, by the name of the rule.
fn facts(layout: &str) -> BTreeMap<String, String> {
    if layout.is_empty() {
        return BTreeMap::new();
    }
    let stack_space = layout.split('-').find_map(|item| item.strip_prefix('A')).unwrap_or("0");
    let bits = |number: &str| format!("{number} bits");
    let mut facts = BTreeMap::new();
    // A layout that says nothing about these two still fixes them.
    for item in ["e", "p:64:64"].into_iter().chain(layout.split('-')) {
        let fields: Vec<_> = item.split(':').collect();
        let (letters, number) =
            fields[0].split_at(fields[0].find(|c: char| c.is_ascii_digit()).unwrap_or(fields[0].len()));
        let mut state = |rule: &str, value: String| facts.insert(format!("the {rule}"), value);
        match (letters, &fields[1..]) {
            ("e", _) => state("byte order", "little-endian".into()),
            ("E", _) => state("byte order", "big-endian".into()),
            ("S", _) if number != "0" => {
                state(&format!("stack alignment in address space {stack_space}"), bits(number))
            }
            ("Fi" | "Fn", _) => state("alignment of function pointers", bits(number)),
            ("i" | "f" | "v", [alignment, ..]) => state(&format!("alignment of {letters}{number}"), bits(alignment)),
            ("a", [alignment, ..]) => {
                state("alignment of aggregates", bits(if *alignment == "0" { "8" } else { alignment }))
            }
            (_, [size, alignment, ..]) if letters.starts_with('p') => {
                let space = if number.is_empty() { "0" } else { number };
                state(&format!("address size in address space {space}"), bits(size));
                state(&format!("alignment of pointers in address space {space}"), bits(alignment))
            }
            _ => None,
        };
    }
    facts
}
