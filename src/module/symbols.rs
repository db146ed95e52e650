//! Finds, declares and moves symbols by name and device.

use super::foreign::{self, Reference};
use super::{DeviceId, Error, HeterogeneousModule};
use crate::llvm::{Attributes, Context, Function, Global, Module, Place, Type, Variable};

impl HeterogeneousModule {
    /// The symbol of this name on this device.
    pub fn symbol(&self, device: DeviceId, name: &str) -> Option<Global<'_>> {
        self.part(device).ok()?.symbol(name)
    }

    /// The symbols of this name, on whichever devices have one.
    pub fn symbols_named(&self, name: &str) -> impl Iterator<Item = (DeviceId, Global<'_>)> {
        self.parts().filter_map(move |(device, part)| Some((device, part.symbol(name)?)))
    }

    /// What a name means to the code of device `user`: its own symbol, or else the only one on another device.
    /// `[target][N]x` always means device N's.
    pub fn resolve(&self, user: DeviceId, name: &str) -> Result<(DeviceId, Global<'_>), Error> {
        if let Some((device, name)) = foreign::parse_name(name) {
            return Ok((device, self.symbol(device, name).ok_or_else(|| Error::NoSymbol(device, name.to_owned()))?));
        }
        let candidates: Vec<_> = self.symbols_named(name).collect();
        match (candidates.iter().find(|(device, _)| *device == user), &candidates[..]) {
            (Some(&symbol), _) | (None, &[symbol]) => Ok(symbol),
            (None, []) => Err(Error::NoSymbol(user, name.to_owned())),
            (None, _) => Err(Error::Ambiguous(name.to_owned(), candidates.iter().map(|&(device, _)| device).collect())),
        }
    }

    /// The function of this name on this device, which is declared with the type that `ty` makes if there is none.
    pub fn get_or_insert_function<'m>(
        &'m self,
        device: DeviceId,
        name: &str,
        ty: impl FnOnce(Context<'m>) -> Type<'m>,
    ) -> Result<Function<'m>, Error> {
        let part = self.part(device)?;
        match part.symbol(name) {
            Some(symbol) => symbol.as_function().ok_or_else(|| Error::NameTaken(device, name.to_owned())),
            None => Ok(part.declare(name, ty(part.context()))),
        }
    }

    /// The variable of this name on this device, which is declared with the type that `ty` makes if there is none.
    pub fn get_or_insert_variable<'m>(
        &'m self,
        device: DeviceId,
        name: &str,
        ty: impl FnOnce(Context<'m>) -> Type<'m>,
    ) -> Result<Variable<'m>, Error> {
        let part = self.part(device)?;
        match part.symbol(name) {
            Some(symbol) => symbol.as_variable().ok_or_else(|| Error::NameTaken(device, name.to_owned())),
            None => Ok(part.declare_variable(name, ty(part.context()), 0)),
        }
    }

    /// Moves a symbol to another device, with its body or initialiser and its debug information.
    ///
    /// Every use keeps its meaning: what now crosses the boundary goes through a `[target][N]name` declaration.
    /// The code is not adapted to the new target, beyond dropping the old processor's name and features.
    /// An alias or ifunc cannot be moved away from its target.
    pub fn set_device(&mut self, name: &str, from: DeviceId, to: DeviceId) -> Result<(), Error> {
        self.symbol(from, name).ok_or_else(|| Error::NoSymbol(from, name.to_owned()))?;
        if from == to {
            return Ok(());
        }
        if self.part(to)?.symbol(name).is_some() {
            return Err(Error::NameTaken(to, name.to_owned()));
        }
        let alone = isolate(self.part(from)?, from, name)?;
        let destination = self.part_mut(to)?;
        destination.import(&alone, name).map_err(|error| Error::Link(to, error))?;
        let now_local = Reference::all_in(destination).filter(|reference| reference.device == to);
        for symbol in now_local.map(|reference| reference.symbol).collect::<Vec<_>>() {
            destination.rebind(&foreign::name(to, &symbol), &symbol);
        }

        let (old_name, new_name) = (foreign::name(from, name), foreign::name(to, name));
        self.parts_mut().for_each(|(device, part)| part.rebind(&old_name, if device == to { name } else { &new_name }));
        let source = self.part_mut(from)?;
        source.make_declarations(|symbol| symbol.name() == name);
        source.rebind(name, &new_name);
        if source.symbol(&new_name).is_some_and(|declaration| !declaration.is_live()) {
            source.erase_globals([&new_name]);
        }
        Ok(())
    }
}

/// A copy of a part in which all but one symbol have become references to the original's.
fn isolate(part: &Module, device: DeviceId, name: &str) -> Result<Module, Error> {
    // Other devices can refer to a symbol only by name.
    part.symbols().filter(|symbol| symbol.name().is_empty()).for_each(|symbol| symbol.set_name("unnamed"));
    let mut copy = Module::from_bitcode(&part.to_bitcode()).map_err(Error::bitcode)?;
    let is_left_behind = |symbol: Global<'_>| {
        symbol.name() != name
            && Reference::of(symbol).is_none()
            && !symbol.as_function().is_some_and(Function::is_intrinsic)
    };
    copy.make_declarations(is_left_behind);
    for symbol in copy.symbols().filter(|&symbol| is_left_behind(symbol)) {
        symbol.set_name(&foreign::name(device, &symbol.name()));
    }
    if let Some(function) = copy.function(name) {
        ["target-cpu", "tune-cpu", "target-features"].iter().for_each(|name| function.remove(Place::Function, name));
    }
    copy.retain_flags(|flag| flag == "Debug Info Version");
    for list in
        copy.metadata_names().iter().filter(|list| !["llvm.dbg.cu", "llvm.module.flags"].contains(&list.as_str()))
    {
        copy.erase_named_metadata(list);
    }
    Ok(copy)
}
