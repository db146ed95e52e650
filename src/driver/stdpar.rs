//! Runs the `stdpar` pass in place of LLVM's, on each file of a `--hipstdpar` command as it leaves the front end.

use std::ffi::OsString;

use super::job::Job;
use crate::module::{DeviceId, HeterogeneousModule};
use crate::passes::{self, Report};

pub(super) const LEFT_TO_LLVM: &str = "host globals are left to LLVM's pass, which binds them by name: hetlink binds \
     them only when it compiles a source file in one step, without -fgpu-rdc or -save-temps";

/// What turns on LLVM's passes, in a compile or in a device's link.
const ENABLES_LLVMS_PASSES: &str = "-amdgpu-enable-hipstdpar";
/// Without this the host leaves out a static or inline variable that only kernels use, and the device only declares it.
const EMITS_EVERY_VARIABLE: &str = "-fkeep-persistent-storage-variables";

/// The job, as it must be for a file that we bind.
pub(super) fn adjusted(job: &Job) -> Job {
    let mut job = job.clone();
    job.arguments.iter_mut().filter(|argument| enables_llvms_passes(argument)).for_each(|flag| flag.push("=false"));
    if job.is_compile() && job.has("--hipstdpar") && !job.has("-fcuda-is-device") {
        job.arguments.push(EMITS_EVERY_VARIABLE.into());
    }
    job
}

/// Whether a job compiles or links device code for `--hipstdpar`.
pub(super) fn concerns_device_code(job: &Job) -> bool {
    (job.has("--hipstdpar") && job.has("-fcuda-is-device")) || job.arguments.iter().any(enables_llvms_passes)
}

fn enables_llvms_passes(argument: &OsString) -> bool {
    argument.to_str().is_some_and(|flag| flag.trim_start_matches("-plugin-opt=") == ENABLES_LLVMS_PASSES)
}

/// LLVM's other pass, which sends calls to `<cmath>` to rocThrust's versions, must come before the selection.
pub(super) fn run(module: &mut HeterogeneousModule) -> Result<Report, passes::Error> {
    module.run_llvm_passes("hipstdpar-math-fixup", |part| part != DeviceId::HOST)?;
    passes::stdpar(module)
}
