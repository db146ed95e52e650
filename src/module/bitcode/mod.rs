//! Heterogeneous IR as LLVM's multi-module bitcode, with module flags that number the parts.

mod blocks;

pub use blocks::is_bitcode;
pub(super) use blocks::split_modules;

use super::{DeviceId, Error, HeterogeneousModule};
use crate::llvm::{self, Module};

const FORMAT_VERSION: u32 = 1;

const VERSION_FLAG: &str = "hetlink.version";
/// The parts disagree on this flag, so a linker that tries to merge them stops.
const DEVICE_FLAG: &str = "hetlink.device";
/// One bit for each part of the file, so that a missing part is noticed.
const DEVICE_SET_FLAG: &str = "hetlink.devices";

impl HeterogeneousModule {
    /// Writes the module as bitcode. A module with no devices becomes ordinary bitcode.
    pub fn to_bitcode(&self) -> Vec<u8> {
        let device_set = device_set(self.parts().map(|(device, _)| device));
        let is_ordinary = self.devices.is_empty();
        let mut parts = llvm::on_each_module(self.parts(), |device, part| {
            if !is_ordinary {
                part.set_flag(VERSION_FLAG, FORMAT_VERSION);
                part.set_flag(DEVICE_FLAG, device.number());
                part.set_flag(DEVICE_SET_FLAG, device_set);
            }
            let bitcode = part.to_bitcode();
            remove_flags(part);
            bitcode
        });
        if is_ordinary { parts.remove(0) } else { blocks::join_modules(&parts) }
    }
}

fn device_set(devices: impl Iterator<Item = DeviceId>) -> u32 {
    devices.fold(0, |set, device| set | 1 << device.number())
}

/// Whether this module was read from a heterogeneous file.
pub(super) fn is_part(module: &Module) -> bool {
    module.has_flag(VERSION_FLAG)
}

pub(super) fn remove_flags(part: &Module) {
    part.retain_flags(|name| ![VERSION_FLAG, DEVICE_FLAG, DEVICE_SET_FLAG].contains(&name));
}

/// Reads ordinary or heterogeneous bitcode, without verifying it.
pub(super) fn read(file: &str, bytes: &[u8]) -> Result<HeterogeneousModule, Error> {
    let read_one = |bitcode: &[u8]| llvm::blaming(file, || Module::from_bitcode(bitcode)).map_err(Error::bitcode);
    let modules = llvm::in_parallel(split_modules(bytes)?, |bitcode| read_one(&bitcode));
    let mut modules: Vec<_> = modules.into_iter().collect::<Result<_, _>>()?;

    // `llvm-modextract` gives a device on its own. A host on its own is what a file that was cut short looks like.
    if matches!(&modules[..], [only] if !is_part(only) || device_of(only)? != DeviceId::HOST) {
        return Ok(HeterogeneousModule::new(modules.remove(0)));
    }
    let devices: Vec<_> = modules.iter().map(device_of).collect::<Result<_, _>>()?;
    let found = device_set(devices.iter().copied());
    if !devices.is_sorted_by(|earlier, later| earlier < later) {
        return Err(Error::bitcode("the devices are repeated or out of order"));
    }
    if modules.iter().any(|part| part.flag(DEVICE_SET_FLAG) != Some(found.into())) {
        return Err(Error::bitcode("the file is cut short: it lacks some of the devices that it was written with"));
    }
    Ok(devices.into_iter().zip(modules).collect())
}

fn device_of(part: &Module) -> Result<DeviceId, Error> {
    match part.flag(VERSION_FLAG) {
        None => Err(Error::bitcode("it holds several modules with no device numbers; `hetlink link` can join them")),
        Some(version) if version != u64::from(FORMAT_VERSION) => Err(Error::bitcode(format!(
            "it is in format version {version}, and this hetlink reads up to version {FORMAT_VERSION}"
        ))),
        Some(_) => part
            .flag(DEVICE_FLAG)
            .and_then(DeviceId::new)
            .ok_or_else(|| Error::bitcode(format!("a part has no device number from 0 to {}", DeviceId::LAST))),
    }
}
