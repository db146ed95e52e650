//! Describes a variant for the race and the report.

use std::collections::BTreeSet;

use super::draft::Draft;
use super::forecast::Forecast;
use crate::offload::Contestant;
use crate::passes::variant::{Precondition, Variant};
use crate::passes::{Pass, Remark};

/// `remarks` are what was said as the variant was built. Also gives the names of the passes that changed it.
pub(super) fn describe(variant: &Variant, remarks: &[&Remark], draft: &Draft) -> (Contestant, Vec<String>) {
    let assumed = variant.preconditions.iter().filter_map(|precondition| {
        Some(match precondition {
            Precondition::Equal(input, _) if input.is_shape() => Pass::LaunchShape,
            Precondition::Equal(..) => Pass::Constants,
            Precondition::Disjoint(..) => Pass::Noalias,
            Precondition::Aligned(_) => Pass::Alignment,
            Precondition::Small(_) => Pass::Narrowing,
            Precondition::Multiple(..) | Precondition::SharedAtMost(_) | Precondition::Holds(_) => return None,
        })
    });
    let applied = remarks.iter().filter(|remark| remark.applied).filter_map(|remark| remark.pass);
    let passes = BTreeSet::from_iter(assumed.chain(applied).chain(variant.divisors.iter().map(|_| Pass::Division)));

    let Forecast { speed, is_confident } = Forecast::of(variant, &passes, remarks, draft);
    let passes = Vec::from_iter(passes.iter().map(Pass::to_string));
    let name = if passes.is_empty() { "simplified".into() } else { passes.join("+") };
    (Contestant { name, id: variant.id(), speed, is_preferred: is_confident }, passes)
}
