//! Gives each launch the operand bundle that lists its kernel on each device.

use std::collections::HashSet;

use crate::llvm::{Bundle, Call, Use};
use crate::module::{HeterogeneousModule, foreign};
use crate::offload::Program;

/// Adds or renews the bundle of each launch of a registered kernel, whether a runtime or any other broker with
/// `!callback` makes it. The tag is the name of the kernel's id. Devices that lack the kernel are left out.
pub fn bundle_launches(module: &HeterogeneousModule) {
    let (host, program) = (&module.host, Program::decode(&module.host, &module.devices));
    let undecoded = program.undecoded.iter().map(|&(call, _)| call);
    let launches: HashSet<_> = program.launches().map(|launch| launch.call).chain(undecoded).collect();
    let as_launch = |at: &Use<'_>| {
        let is_called_back =
            |call: Call<'_>| call.callbacks().iter().any(|callback| callback.callee_operand == at.index);
        at.user.as_call().is_some_and(|call| launches.contains(&call) || is_called_back(call))
    };
    for kernel in program.kernels.iter().filter(|kernel| !kernel.devices.is_empty()) {
        let (id, placeholder_type) = (kernel.registration.host, host.context().void().function([]));
        let reference = |&device| host.declare(&foreign::name(device, kernel.name()), placeholder_type).value();
        let mut seen = HashSet::new();
        for call in
            id.uses().into_iter().filter(as_launch).filter_map(|at| at.user.as_call()).filter(|&call| seen.insert(call))
        {
            let mut bundles = call.bundles();
            bundles.retain(|bundle| bundle.tag != id.name());
            bundles.push(Bundle { tag: id.name(), operands: kernel.devices.iter().map(reference).collect() });
            host.set_bundles(call, &bundles);
        }
    }
}
