//! Finds the host's own symbol for each host global that a device uses.

use rustc_hash::FxHashSet;

use super::error::{Cause, Obstacle};
use super::names::{self, Namesakes};
use crate::llvm::{Global, Linkage, Module, Value, Variable};
use crate::offload::Registration;

pub(super) struct Host<'h> {
    pub module: &'h Module,
    pub namesakes: Namesakes,
    registered: FxHashSet<String>,
}

impl<'h> Host<'h> {
    pub fn new(module: &'h Module) -> Self {
        let registered = Registration::all_in(module).into_iter().map(|found| found.name).collect();
        Self { module, namesakes: Namesakes::in_module(module), registered }
    }

    /// Whether the host registers this name as that of a symbol of the devices.
    pub fn registers(&self, name: &str) -> bool {
        self.registered.contains(name)
    }

    pub fn has_namesake_of(&self, variable: Variable<'_>) -> bool {
        !self.namesakes.of(*variable).is_empty()
    }

    /// Keeps the host's definitions of these variables of a device, where it has any, for a look-up by name to find.
    pub fn keep_alive<'d>(&self, variables: impl Iterator<Item = Variable<'d>>) {
        let names = variables.flat_map(|variable| self.namesakes.of(*variable));
        let own = names.filter_map(|name| self.module.variable(name)).filter(|own| own.is_definition());
        let addresses: Vec<_> = own.map(|own| own.cast_to(self.module.context().pointer())).collect();
        if !addresses.is_empty() {
            let array = self.module.context().pointer().constant_array(&addresses);
            self.module.keep_alive([*self.module.add_constant(".hetlink.addresses", array)]);
        }
    }

    /// The symbol that a device's variable stands for. It is added to the host if only the device mentions it.
    pub fn symbol_for(
        &self,
        variable: Variable<'_>,
        device: &Module,
        namesakes: &Namesakes,
    ) -> Result<Global<'h>, Cause> {
        let explicit = names::explicit_host_name(*variable);
        // The numbers that linking gives to statics agree only if both sides had the same ones.
        if explicit.is_none()
            && self.has_namesake_of(variable)
            && self.namesakes.of(*variable) != namesakes.of(*variable)
        {
            return Err(Obstacle::UnmatchedStatics.into());
        }
        let name = explicit.unwrap_or_else(|| variable.name());
        let Some(symbol) = self.module.symbol(&name) else { return Ok(*self.add(&name, variable, device)?) };
        let is_too_small = |own: Variable<'_>| {
            own.is_definition()
                && self.module.allocation_size(own.content_type()) < device.store_size(variable.content_type())
        };
        match symbol.as_variable() {
            Some(own) if own.is_thread_local() => Err(Cause::ThreadLocal),
            Some(own) if is_too_small(own) => Err(Obstacle::Mismatch.into()),
            None if symbol.content_type().is_function() => Err(Obstacle::Mismatch.into()),
            _ => Ok(symbol),
        }
    }

    fn add(&self, name: &str, variable: Variable<'_>, device: &Module) -> Result<Variable<'h>, Obstacle> {
        if name.is_empty() {
            return Err(Obstacle::Unnamed);
        }
        if let Some(initialiser) = variable.initialiser() {
            let bytes = self.same_bytes(initialiser, device).ok_or(Obstacle::DeviceInitialiser)?;
            let own = self.module.declare_variable(name, bytes.ty(), 0);
            own.set_initialiser(bytes);
            own.set_linkage(Linkage::WeakOdr);
            own.align_like(variable, device);
            return Ok(own);
        }
        if names::is_local_to_its_file(name) {
            return Err(Obstacle::NotEmitted);
        }
        let own = self.module.declare_variable(name, self.module.context().integer(8), 0);
        if variable.is_optional() {
            own.make_optional();
        }
        Ok(own)
    }

    /// A device's constant as bytes of the host, unless it holds an address.
    fn same_bytes(&self, constant: Value<'_>, device: &Module) -> Option<Value<'h>> {
        let (context, size) = (self.module.context(), device.allocation_size(constant.ty()));
        if constant.is_zero() || constant.is_undefined() {
            return Some(context.integer(8).array(size as usize).zero());
        }
        let byte_at = |offset: u64| {
            if offset >= device.store_size(constant.ty()) {
                return Some(0);
            }
            let byte = device.read_constant(constant, offset.cast_signed(), device.context().integer(8))?;
            if byte.is_undefined() { Some(0) } else { Some(byte.as_unsigned()? as u8) }
        };
        Some(context.bytes(&(0..size).map(byte_at).collect::<Option<Vec<_>>>()?))
    }
}
