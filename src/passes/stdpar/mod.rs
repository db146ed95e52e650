//! Makes ordinary C++ that was compiled for a GPU (`--hipstdpar`) fit to run there.
//!
//! What no kernel reaches is removed. The rest may use the host's globals, through unified memory, so each such use
//! becomes a load of the global's address from a slot. If the module has the host that launches the kernels, the host
//! fills the slots (`by_address.rs`). Otherwise rocThrust does, from a table of names (`by_name.rs`).

mod by_address;
mod by_name;
mod error;
mod home;
mod host;
mod indirect;
mod initialisers;
mod names;
mod reach;
mod table;
mod unsupported;

pub use self::error::StdparError;
use self::home::is_host_global;
use self::host::Host;
use self::indirect::Plan;
use self::reach::Reach;
use self::table::Table;
use super::{Error, Pass, Remark, Report};
use crate::llvm::Module;
use crate::module::HeterogeneousModule;
use crate::offload::{self, Binder, Registration, Runtime, Target};

/// The address space of a GPU's global memory, and of its constant memory, on both AMDGPU and NVPTX.
const GLOBAL_MEMORY: u32 = 1;
const CONSTANT_MEMORY: u32 = 4;

/// Selects the code of each CUDA or HIP device, and binds its uses of host globals.
///
/// It must run before the host is optimised, which would fold the statics that only kernels change. After an error,
/// the module is of no further use.
pub fn stdpar(module: &mut HeterogeneousModule) -> Result<Report, Error> {
    let mut report = Report::default();
    if !module.parts().any(|(_, part)| is_accelerator(part)) {
        report.remarks.push(Remark::declined(Pass::Stdpar, "there is no CUDA or HIP device code"));
        return Ok(report);
    }
    bind_host_globals(module, &mut report)?;
    for (_, device) in module.parts_mut().filter(|(_, part)| is_accelerator(part)) {
        device.retain_symbols(|device| Reach::of(device, |_| false).symbols().collect());
    }
    withdraw_absent_variables(module);
    offload::bind_before_launches(&module.host);
    offload::link_support(&mut module.host, false)?;
    module.verify()?;
    Ok(report)
}

fn is_accelerator(part: &Module) -> bool {
    matches!(Target::of(part), Target::Amdgpu | Target::Nvptx) && !part.has_flag("openmp-device")
}

fn bind_host_globals(module: &HeterogeneousModule, report: &mut Report) -> Result<(), StdparError> {
    let mut devices: Vec<_> = module.parts().map(|(_, part)| part).filter(|part| is_accelerator(part)).collect();
    let no_host = Module::empty();
    let host = Host::new(if is_accelerator(&module.host) { &no_host } else { &module.host });
    let mut record = |plan: &Plan<'_>, manner: &str| {
        let message = format!("host globals bound by {manner}: {}", plan.host_globals().count());
        report.remarks.push(Remark::applied(Pass::Stdpar, message));
    };
    for binder in Binder::all_in(&module.host) {
        let served = devices.extract_if(.., |device| binder.serves(device));
        let plans = served.map(|device| plan(device, Some(&host))).collect::<Result<Vec<_>, _>>()?;
        by_address::bind(&plans, &host, &binder)?;
        plans.iter().take(1).for_each(|plan| record(plan, "address"));
    }
    for device in devices {
        let plan = plan(device, None)?;
        by_name::bind(&plan, &host)?;
        record(&plan, "name");
    }
    Ok(())
}

/// A host that emits every variable also registers the unused `static __device__` ones, which no device has.
fn withdraw_absent_variables(module: &mut HeterogeneousModule) {
    let is_absent = |found: &Registration<'_>| {
        let is_variable = !found.is_kernel && found.runtime != Runtime::OpenMp && found.host.is_local();
        is_variable && module.devices.values().all(|device| device.symbol(&found.name).is_none())
    };
    let absent = Registration::all_in(&module.host).into_iter().filter(is_absent);
    let entries: Vec<_> = absent.filter_map(|found| found.withdraw(&module.host)).collect();
    module.host.erase_globals(entries);
}

/// Checks a device's code, and finds where it needs the host's addresses.
fn plan<'d>(device: &'d Module, host: Option<&Host<'_>>) -> Result<Plan<'d>, StdparError> {
    Table::of(device)?;
    let reach = Reach::of(device, |variable| is_host_global(variable, host));
    unsupported::check(device, &reach)?;
    Plan::new(device, reach)
}
