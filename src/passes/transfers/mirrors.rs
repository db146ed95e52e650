//! Skips a CUDA or HIP program's copies to the device, in a loop, while neither side has changed since the last.

use std::collections::{BTreeSet, HashSet};

use super::explain::Subject;
use super::region::Region;
use super::repetition::Repetition;
use super::{Kept, watch};
use crate::analysis::host::{CallPath, Evaluator};
use crate::analysis::kernel::{Accesses, CallTree, Origin};

use crate::module::{Devices, HeterogeneousModule};
use crate::offload::{Input, Kernel, Memcpy, Program};
use crate::passes::{Options, Pass, Remark, Report};

pub(super) fn skip<'m>(module: &'m HeterogeneousModule, program: &Program<'m>, options: &Options, report: &mut Report) {
    let host = &module.host;
    let copies = Memcpy::all_in(host);
    let Some(keeper) = copies.first().map(|copy| copy.keeper) else { return };
    let uploads = || copies.iter().filter(|copy| copy.is_to_device());
    let mut repetition = Repetition::default();
    if copies.iter().any(|copy| copy.keeper != keeper) || !uploads().any(|copy| repetition.is_repeated(*copy.call)) {
        return;
    }

    // Any other launch is code that may do anything.
    let kernels: Vec<_> =
        program.kernels.iter().filter_map(|kernel| Some((kernel, written(kernel, &module.devices)?))).collect();
    let launches =
        || kernels.iter().flat_map(|(kernel, written)| kernel.launches.iter().map(move |one| (one, written)));
    let calls = launches().map(|(launch, _)| launch.call).chain(copies.iter().map(|copy| copy.call)).collect();
    let region = Region::around(host, &calls, &HashSet::new());

    let mut evaluator = Evaluator::new(host, program);
    for (launch, written) in launches() {
        for &buffer in written {
            let values = evaluator.input(launch, buffer, host.context().pointer(), &CallPath::default());
            let starts_allocation = values.proved_addresses().is_some_and(|addresses| {
                addresses.iter().all(|(object, offset)| object.is_gpu_allocation() && *offset == Some(0))
            });
            launch.announce_write(host, keeper, buffer, starts_allocation);
        }
    }

    let ends = || copies.iter().flat_map(|copy| [copy.source(), copy.target()]);
    let subjects = ends().map(|_| Subject { kernel: None, name: "data to the device again".into() }).collect();
    watch(host, program, &region, &Kept { keeper, pointers: ends().map(Some).collect(), subjects }, options, report);
    for copy in uploads() {
        let remark = Remark::applied(Pass::Transfers, "copies to the device only if either side has been written");
        report.remarks.push(remark.at(copy.call.location()));
    }
    copies.iter().for_each(|copy| copy.hand_over(host));
}

/// The buffers that a kernel may write to, on any device, if it writes nowhere else.
fn written(kernel: &Kernel<'_>, devices: &Devices) -> Option<BTreeSet<Input>> {
    let mut buffers = BTreeSet::new();
    for device in kernel.devices.iter().map(|id| &devices[id]) {
        let tree = CallTree::of(device, device.function(kernel.name())?);
        let accesses = Accesses::of(&tree);
        let writes = || accesses.all.iter().filter(|access| access.writes);
        if accesses.has_hidden || writes().any(|write| write.origins.contains(&Origin::Unknown)) {
            return None;
        }
        buffers.extend(writes().flat_map(|write| write.buffers()));
    }
    kernel.is_on_every_device.then_some(buffers)
}
