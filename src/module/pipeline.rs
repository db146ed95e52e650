//! Runs LLVM's own passes on the parts of a heterogeneous module.

use super::foreign::Reference;
use super::{DeviceId, Error, HeterogeneousModule};
use crate::llvm;

impl HeterogeneousModule {
    /// Runs a pipeline, written as for `opt -passes`, on the parts that `choose` picks, in parallel and each under
    /// its own target. A symbol that another device refers to survives, even if it is local.
    pub fn run_llvm_passes(&mut self, pipeline: &str, choose: impl Fn(DeviceId) -> bool) -> Result<(), Error> {
        let references = self.parts().flat_map(|(_, part)| Reference::all_in(part));
        let referenced: Vec<_> = references.map(|reference| (reference.device, reference.symbol)).collect();
        let results = llvm::in_parallel(self.parts_mut().filter(|&(device, _)| choose(device)), |(device, part)| {
            let names: Vec<_> =
                referenced.iter().filter(|(owner, _)| *owner == device).map(|(_, name)| name.clone()).collect();
            part.while_external(&names, |part| part.run_passes(pipeline))
                .map_err(|error| Error::Pipeline(device, error))
        });
        results.into_iter().collect()
    }
}
