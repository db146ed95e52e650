//! The heterogeneous module: the IR of a host and its devices, held together.

mod bitcode;
mod error;
pub mod foreign;
pub mod layout;
mod link;
mod pipeline;
mod read;
mod sites;
mod split;
mod symbols;
mod text;
mod verify;
mod write;

use std::collections::BTreeMap;
use std::fmt;

pub use bitcode::is_bitcode;
pub use error::Error;
pub use link::{LinkInput, link};
pub use read::is_ir;
pub use sites::{CallSites, ListedKernel};
pub use text::TextError;
pub(crate) use verify::describe_place;
pub(crate) use write::{Contents, is_named_as_text, write_files};

use crate::llvm::Module;

/// What the names of hetlink's own module flags start with. No such flag survives `link` or `split`.
pub(crate) const FLAG_PREFIX: &str = "hetlink.";

/// The number of one part of a heterogeneous module: 0 for the host, 1 to 31 for a device.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash, Debug, serde::Serialize)]
pub struct DeviceId(u8);

impl DeviceId {
    /// The host.
    pub const HOST: Self = Self(0);
    /// The lowest number that is not the host's.
    pub const FIRST: Self = Self(1);
    /// The highest number.
    pub const LAST: Self = Self(31);
    /// How many numbers there are.
    pub const COUNT: usize = Self::LAST.0 as usize + 1;

    /// The part with this number, if the number is at most 31.
    pub fn new(number: u64) -> Option<Self> {
        u8::try_from(number).ok().map(Self).filter(|&id| id <= Self::LAST)
    }

    /// The number.
    pub fn number(self) -> u32 {
        self.0.into()
    }

    /// The next device after those that are taken.
    fn after<'a>(taken: impl Iterator<Item = &'a Self>) -> Result<Self, Error> {
        let Self(last) = taken.max().copied().unwrap_or(Self::HOST);
        Self::new(u64::from(last) + 1).ok_or(Error::TooManyDevices)
    }
}

impl fmt::Display for DeviceId {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.fmt(out)
    }
}

/// The devices of a heterogeneous module, without the host.
pub type Devices = BTreeMap<DeviceId, Module>;

/// One LLVM module for the host and one for each device. Each has its own triple, data layout and symbols.
pub struct HeterogeneousModule {
    /// Device 0.
    pub host: Module,
    /// Devices 1 to 31.
    pub devices: Devices,
}

impl HeterogeneousModule {
    /// A module with a host and no device.
    pub fn new(host: Module) -> Self {
        Self { host, devices: Devices::new() }
    }

    /// Adds a device after the last one.
    pub fn add_device(&mut self, device: Module) -> Result<DeviceId, Error> {
        let id = DeviceId::after(self.devices.keys())?;
        self.devices.insert(id, device);
        Ok(id)
    }

    /// The host or one device.
    pub fn part(&self, device: DeviceId) -> Result<&Module, Error> {
        if device == DeviceId::HOST { Ok(&self.host) } else { self.devices.get(&device).ok_or(Error::NoDevice(device)) }
    }

    /// The host or one device, to change.
    pub fn part_mut(&mut self, device: DeviceId) -> Result<&mut Module, Error> {
        self.parts_mut().find(|&(id, _)| id == device).map(|(_, part)| part).ok_or(Error::NoDevice(device))
    }

    /// The host, then each device.
    pub fn parts(&self) -> impl Iterator<Item = (DeviceId, &Module)> {
        std::iter::once((DeviceId::HOST, &self.host)).chain(self.devices.iter().map(|(&id, device)| (id, device)))
    }

    /// The host, then each device, to change.
    pub fn parts_mut(&mut self) -> impl Iterator<Item = (DeviceId, &mut Module)> {
        let devices = self.devices.iter_mut().map(|(&id, device)| (id, device));
        std::iter::once((DeviceId::HOST, &mut self.host)).chain(devices)
    }

    /// The host, then each device, to keep.
    pub fn into_parts(self) -> impl Iterator<Item = (DeviceId, Module)> {
        std::iter::once((DeviceId::HOST, self.host)).chain(self.devices)
    }
}

/// Gathers numbered parts. If none is the host, the host is empty.
impl FromIterator<(DeviceId, Module)> for HeterogeneousModule {
    fn from_iter<Parts: IntoIterator<Item = (DeviceId, Module)>>(parts: Parts) -> Self {
        let mut devices: Devices = parts.into_iter().collect();
        Self { host: devices.remove(&DeviceId::HOST).unwrap_or_else(Module::empty), devices }
    }
}
