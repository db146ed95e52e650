//! Tells the host's globals from the device's own variables. clang emits both into the device's module.

use super::host::Host;
use super::{CONSTANT_MEMORY, GLOBAL_MEMORY, names, table};
use crate::llvm::Variable;

/// Whether a variable of a device stands for one of the host. `host` is given if it is to bind the addresses.
pub(super) fn is_host_global(variable: Variable<'_>, host: Option<&Host<'_>>) -> bool {
    let name = variable.name();
    if names::explicit_host_name(*variable).is_some() {
        return true;
    }
    let is_for_the_runtime = name.starts_with("llvm.") || name.starts_with("__hip_cuid_") || name == table::NAME;
    if is_for_the_runtime || variable.is_externally_initialised() || host.is_some_and(|host| host.registers(&name)) {
        return false;
    }
    match (variable.ty().address_space(), variable.is_definition()) {
        // clang only declares a host constant that holds addresses. An `extern __device__` variable is protected.
        (Some(0 | GLOBAL_MEMORY | CONSTANT_MEMORY), false) => !variable.is_protected(),
        (Some(0 | GLOBAL_MEMORY), true) => is_copy_of_host_global(variable, host),
        _ => false,
    }
}

fn is_copy_of_host_global(variable: Variable<'_>, host: Option<&Host<'_>>) -> bool {
    let is_plain_constant = !variable.is_writable() && !variable.address_matters();
    if is_plain_constant || variable.is_private() || variable.name().is_empty() {
        return false;
    }
    // The host of another file may use a variable that this file's host does not.
    let is_shared = variable.is_writable() && !variable.is_local();
    host.is_none_or(|host| is_shared || host.has_namesake_of(variable))
}
