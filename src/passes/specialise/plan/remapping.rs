//! Adds the variants that remap a kernel. Each is a launch's foundation with a mapping that every device proposes.

use super::{KernelPlan, MAX_GPU_VARIANTS, add_transformations};
use crate::llvm;
use crate::module::Devices;
use crate::offload::Kernel;
use crate::passes::Options;
use crate::passes::specialise::calculator::Calculator;
use crate::passes::specialise::{build, on_each};
use crate::passes::variant::Variant;

impl KernelPlan {
    pub fn remap(&mut self, kernel: &Kernel<'_>, devices: &mut Devices, options: &Options) -> Result<(), llvm::Error> {
        let name = kernel.name();
        // The launch for other files shares the variants of one that this file makes.
        let is_own = |&index: &usize| !kernel.is_for_other_files(&kernel.launches[index]);
        let (own, others): (Vec<_>, Vec<_>) = (0..self.launches.len()).partition(is_own);
        others.into_iter().for_each(|other| self.launches[other].foundation = self.launches[own[0]].foundation.clone());

        let mut offers: Vec<(Variant, Vec<Variant>)> = Vec::new();
        for mut foundation in self.launches.iter().filter_map(|launch| launch.foundation.clone()) {
            if offers.len() < MAX_GPU_VARIANTS && offers.iter().all(|(other, _)| *other != foundation) {
                let key = foundation.clone();
                add_transformations(&mut foundation, options);
                let all = on_each(devices, |device| build::propose(device, name, &foundation, options))?;
                let (mappings, refusals): (Vec<_>, Vec<_>) = all.into_iter().flatten().unzip();
                let agreed =
                    mappings.iter().take(1).flatten().filter(|own| mappings.iter().all(|all| all.contains(own)));
                offers.push((key, agreed.map(|mapping| foundation.with_mapping(mapping.clone())).collect()));
                self.remarks.extend(refusals.concat());
            }
        }
        // Each foundation's best comes before any second best.
        for rank in 0..MAX_GPU_VARIANTS {
            for (index, launch) in kernel.launches.iter().enumerate() {
                let own =
                    offers.iter().find(|(foundation, _)| Some(foundation) == self.launches[index].foundation.as_ref());
                let can_launch =
                    |variant: &&Variant| variant.formulas().iter().all(|found| Calculator::can_work_out(launch, found));
                let variant = own.and_then(|(_, variants)| variants.get(rank)).filter(can_launch);
                if let Some(variant) = variant.filter(|variant| self.admits(variant, MAX_GPU_VARIANTS)) {
                    self.launches[index].variants.push(variant.clone());
                }
            }
        }
        Ok(())
    }
}
