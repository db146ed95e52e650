//! Adds the variants that remap a kernel. Each is a launch's foundation with a mapping that every device proposes.

use std::collections::BTreeMap;

use super::{KernelPlan, add_transformations};
use crate::llvm;
use crate::module::Devices;
use crate::offload::Kernel;
use crate::passes::Options;
use crate::passes::specialise::calculator::Calculator;
use crate::passes::specialise::{build, on_each};
use crate::passes::variant::{Precondition, Variant};

/// How many different foundations of one kernel are remapped.
const MAX_FOUNDATIONS: usize = 4;

impl KernelPlan {
    pub fn remap(&mut self, kernel: &Kernel<'_>, devices: &mut Devices, options: &Options) -> Result<(), llvm::Error> {
        // The launch for other files shares the variants of one that this file makes.
        let first_own = kernel.launches.iter().position(|launch| !kernel.is_for_other_files(launch));
        let shared = first_own.and_then(|own| self.launches[own].foundation.clone());
        let mut offers = BTreeMap::new();
        for (launch, plan) in kernel.launches.iter().zip(&mut self.launches) {
            let foundation = if kernel.is_for_other_files(launch) { &shared } else { &plan.foundation };
            let Some(foundation) = foundation else { continue };
            if !offers.contains_key(foundation) && offers.len() < MAX_FOUNDATIONS {
                let (name, mut start) = (kernel.name(), foundation.clone());
                add_transformations(&mut start, options);
                let all = on_each(devices, |device| build::propose(device, name, &start, options))?;
                let (mappings, refusals): (Vec<_>, Vec<_>) = all.into_iter().flatten().unzip();
                let first = mappings.iter().take(1).flatten();
                let agreed = first.filter(|own| mappings.iter().all(|others| others.contains(own)));
                offers.insert(foundation.clone(), Vec::from_iter(agreed.map(|own| start.with_mapping(own.clone()))));
                self.remarks.extend(refusals.concat());
            }
            let can_launch = |own: &&Variant| own.formulas().iter().all(|own| Calculator::can_work_out(launch, own));
            let remapped = Vec::from_iter(offers.get(foundation).into_iter().flatten().filter(can_launch).cloned());
            // These fallbacks seldom run, and the time that they take to build is better spent on remapping.
            let is_seldom_run =
                |plain: &Variant| kernel.is_for_other_files(launch) || (is_narrow(foundation) && !is_narrow(plain));
            let kept = plan.variants.iter().filter(|plain| remapped.is_empty() || !is_seldom_run(plain));
            plan.variants = kept.cloned().chain(remapped.iter().cloned()).collect();
        }
        Ok(())
    }
}

fn is_narrow(variant: &Variant) -> bool {
    variant.preconditions.iter().any(|precondition| matches!(precondition, Precondition::Small(_)))
}
