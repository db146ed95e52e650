//! Has the host copy addresses into device variables before the first launch on each device.
//! `runtime/stdpar.h` does the copying, and declares the two structs that are emitted here.

use std::collections::HashMap;

use super::gpu::Api;
use super::kernel::serves;
use super::support::PREFIX;
use super::{Registration, Runtime};
use crate::llvm::{Module, Value};

/// The size of an address, on the host and on every device.
pub const ADDRESS_BYTES: u64 = 8;
const MAX_DEVICES: usize = 256;

/// A device variable that the host is to fill.
#[derive(Clone, PartialEq, Eq, Hash, Debug)]
pub struct DeviceVariable {
    /// Its exported name.
    pub name: String,
    /// Its size in bytes.
    pub size: u64,
    /// Whether it is in the device's constant memory.
    pub is_in_constant_memory: bool,
}

/// Addresses of the host that go side by side in a device variable.
#[derive(Clone, PartialEq, Debug)]
pub struct Binding<'h> {
    /// Where they go.
    pub variable: DeviceVariable,
    /// How many bytes into the variable the first one goes.
    pub offset: u64,
    /// Constants of the host module, which its linker relocates.
    pub addresses: Vec<Value<'h>>,
}

/// The host's means of reaching the devices of one runtime.
pub struct Binder<'h> {
    host: &'h Module,
    api: &'static Api,
    /// Any kernel of those devices, beside which their variables are registered.
    kernel: Registration<'h>,
}

impl<'h> Binder<'h> {
    /// One for each of CUDA and HIP that the host registers a kernel with.
    pub fn all_in(host: &'h Module) -> Vec<Self> {
        let registrations = Registration::all_in(host);
        let binder = |api: &'static Api| {
            let kernel = registrations.iter().find(|found| found.is_kernel && found.runtime == api.runtime)?;
            Some(Self { host, api, kernel: kernel.clone() })
        };
        Api::ALL.into_iter().filter_map(binder).collect()
    }

    /// Whether this reaches a device.
    pub fn serves(&self, device: &Module) -> bool {
        serves(device, self.api.runtime)
    }

    /// Registers the variables, and emits what is to be copied into them.
    pub fn bind(&self, bindings: &[Binding<'h>]) {
        let (host, context) = (self.host, self.host.context());
        let builder = self.kernel.at_start_up(host);
        let mut shadows = HashMap::new();
        let copies = bindings.iter().map(|Binding { variable, offset, addresses }| {
            let shadow = *shadows.entry(variable).or_insert_with(|| self.kernel.add_variable(host, variable));
            let array = host.add_constant(".hetlink.addresses", context.pointer().constant_array(addresses));
            let size = addresses.len() as u64 * ADDRESS_BYTES;
            context.structure(&[shadow.value(), array.value(), context.i64(size), context.i64(*offset)])
        });
        let copies: Vec<_> = copies.collect();
        let file = context.structure(&[
            host.add_constant(".hetlink.copies", copies[0].ty().constant_array(&copies)).value(),
            context.i64(copies.len() as u64),
            context.pointer().zero(),
            context.integer(8).array(MAX_DEVICES).zero(),
        ]);
        let file = host.add_variable(".hetlink.file", file).value();
        builder.call(&support_function(self.api.runtime, "add_file"), context.void(), &[file]);
    }
}

/// Makes each launch of the host bind what the current device still lacks, and each reset of a device undo that.
pub fn bind_before_launches(host: &Module) {
    for function in Vec::from_iter(host.functions().filter(|function| !function.is_definition())) {
        let Some(hook) = hook_before(&function.name()) else { continue };
        for call in function.callers() {
            if call.previous().and_then(|before| before.as_call()).is_none_or(|before| before.callee_name() != hook) {
                host.before(*call).call(&hook, host.context().void(), &[]);
            }
        }
    }
}

fn hook_before(function: &str) -> Option<String> {
    const LAUNCHES: [&str; 4] = ["Launch", "ExtLaunch", "ModuleLaunch", "GraphLaunch"];
    Api::ALL.into_iter().find_map(|api| match function.strip_prefix(api.prefix)? {
        "DeviceReset" => Some(support_function(api.runtime, "unbind")),
        name if LAUNCHES.iter().any(|start| name.starts_with(start)) => Some(support_function(api.runtime, "bind")),
        _ => None,
    })
}

fn support_function(runtime: Runtime, name: &str) -> String {
    let api = Api::of(runtime).expect("only CUDA and HIP bind addresses");
    format!("{PREFIX}stdpar_{}_{name}", api.prefix)
}
