//! A kernel, as the host knows it.

use std::collections::HashMap;

use super::gpu::Api;
use super::{Launch, Registration, Runtime, Target, gpu, is_only_listed, openmp};
use crate::llvm::{Call, Function, Module, Value};
use crate::module::{DeviceId, Devices};

/// A kernel, with every launch of it that the host module holds.
#[derive(Debug)]
pub struct Kernel<'m> {
    /// Its name on the devices, and the symbol that launches name it by.
    pub registration: Registration<'m>,
    /// The devices that define it.
    pub devices: Vec<DeviceId>,
    /// Whether every device that its runtime could use defines it. A kernel is edited on all of them or on none.
    pub is_on_every_device: bool,
    /// How many parameters it has on the devices.
    pub parameter_count: usize,
    /// The launches that were decoded.
    pub launches: Vec<Launch<'m>>,
    /// Whether there can be no launch but those, and nothing else asks the runtime about the kernel.
    pub are_launches_known: bool,
}

impl<'m> Kernel<'m> {
    pub(super) fn new(registration: Registration<'m>, all: &Devices) -> Self {
        let definition =
            |device| Module::function(device, &registration.name).filter(|function| function.is_definition());
        let counts: Vec<_> =
            all.iter().filter_map(|(&id, device)| Some((id, definition(device)?.parameter_count()))).collect();
        let parameter_count = counts.first().map_or(0, |&(_, count)| count);
        let is_on_every_device = !counts.is_empty()
            && counts.iter().all(|&(_, count)| count == parameter_count)
            && all.values().all(|device| definition(device).is_some() || !serves(device, registration.runtime));
        let devices = counts.into_iter().map(|(id, _)| id).collect();
        Self {
            registration,
            devices,
            is_on_every_device,
            parameter_count,
            launches: Vec::new(),
            are_launches_known: false,
        }
    }

    /// The kernel's name on the devices.
    pub fn name(&self) -> &str {
        &self.registration.name
    }

    /// The name that the user would know it by.
    pub fn demangled_name(&self) -> String {
        match openmp::enclosing_function(self.name()) {
            Some(function) => format!("{} (target region)", demangle(function)),
            None => demangle(gpu::without_file_suffix(self.name())),
        }
    }

    /// Makes each call that sets an attribute of this kernel set it for `clone` too.
    pub fn share_attributes_with(&self, host: &'m Module, clone: Value<'m>) {
        let Some(api) = Api::of(self.registration.runtime) else { return };
        for at in self.registration.host.uses() {
            if let Some(call) = at.user.as_call().filter(|call| at.index == 0 && api.sets_attribute(*call)) {
                let arguments: Vec<_> = [clone].into_iter().chain(call.arguments().skip(1)).collect();
                host.before(*call).call(&call.callee_name(), call.ty(), &arguments);
            }
        }
    }

    /// The function that a `<<<>>>` expression calls, if no code calls it any longer. Its launch never happens.
    fn idle_stub(&self) -> Option<Function<'m>> {
        let id = self.registration.host;
        let stub = id.as_function().or_else(|| id.as_variable()?.initialiser()?.as_function())?;
        let is_idle = self.is_only_launched() && stub.is_local() && stub.callers().next().is_none();
        (is_idle && (*stub == id || stub.uses().len() == 1)).then_some(stub)
    }

    fn is_only_launched(&self) -> bool {
        let is_launch = |user: Value<'m>| self.launches.iter().any(|launch| launch.call.value() == user);
        let is_stub_call = |user: Value<'m>, index| user.as_call().is_some_and(|call| index >= call.argument_count());
        let id = self.registration.host;
        id.is_local()
            && id.uses().iter().all(|at| {
                is_launch(at.user)
                    || is_stub_call(at.user, at.index)
                    || self.registration.is_made_by(at.user)
                    || is_only_listed(at.user)
            })
    }
}

/// Whether a runtime may run kernels on this device.
fn serves(device: &Module, runtime: Runtime) -> bool {
    match runtime {
        Runtime::OpenMp => device.has_flag("openmp-device"),
        Runtime::Cuda => Target::of(device) == Target::Nvptx,
        Runtime::Hip => matches!(Target::of(device), Target::Amdgpu | Target::OtherGpu),
    }
}

fn demangle(name: &str) -> String {
    let symbol = name.starts_with("_Z").then(|| cpp_demangle::Symbol::new(name).ok()).flatten();
    symbol.and_then(|symbol| symbol.demangle(&Default::default()).ok()).unwrap_or_else(|| name.to_owned())
}

/// Gives each kernel its launches. Returns those that are left over, each with the reason.
pub(super) fn attach_launches<'m>(host: &'m Module, kernels: &mut [Kernel<'m>]) -> Vec<(Call<'m>, &'static str)> {
    let by_id: HashMap<_, _> =
        kernels.iter().enumerate().map(|(index, kernel)| (kernel.registration.host.value(), index)).collect();
    let mut undecoded = Vec::new();
    for (call, id) in openmp::launch_calls(host).chain(gpu::launch_calls(host)) {
        let Some(kernel) = by_id.get(&id).map(|&index| &mut kernels[index]) else {
            undecoded.push((call, "its kernel is chosen at run time, or registered by code that hetlink cannot see"));
            continue;
        };
        let launch = match Api::of(kernel.registration.runtime) {
            Some(api) => gpu::decode(call, api, kernel.parameter_count),
            None => openmp::decode(host, call),
        };
        match launch {
            Ok(launch) if kernel.devices.is_empty() || launch.parameter_count() == kernel.parameter_count => {
                kernel.launches.push(launch)
            }
            Ok(_) => undecoded.push((call, "its arguments do not match the kernel's parameters")),
            Err(reason) => undecoded.push((call, reason)),
        }
    }
    for kernel in kernels {
        kernel.are_launches_known = kernel.is_only_launched();
        if let Some(stub) = kernel.idle_stub() {
            kernel.launches.retain(|launch| launch.call.function() != stub);
        }
    }
    undecoded
}
