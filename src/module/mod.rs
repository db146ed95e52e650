//! The heterogeneous module: the IR of a host and its devices, held together.

use std::collections::BTreeMap;
use std::fmt;

use crate::llvm::{self, Module};

/// The number of one part of a heterogeneous module: 0 for the host, 1 to 31 for a device.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash, Debug)]
pub struct DeviceId(u8);

impl DeviceId {
    /// The host.
    pub const HOST: Self = Self(0);
    /// The highest number.
    pub const LAST: Self = Self(31);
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

/// What can be wrong with a heterogeneous module.
#[derive(Debug, thiserror::Error)]
pub enum Error {
    /// There is no number left for another device.
    #[error("a heterogeneous module holds at most {} devices beside the host", DeviceId::LAST)]
    TooManyDevices,
    /// LLVM's verifier refuses one part.
    #[error("the IR of device {0} is not valid: {1}")]
    Invalid(DeviceId, llvm::Error),
}

impl HeterogeneousModule {
    /// A module with a host and no device.
    pub fn new(host: Module) -> Self {
        Self { host, devices: Devices::new() }
    }

    /// Adds a device after the last one.
    pub fn add_device(&mut self, device: Module) -> Result<DeviceId, Error> {
        let DeviceId(last) = self.devices.keys().last().copied().unwrap_or(DeviceId::HOST);
        let id = Some(DeviceId(last + 1)).filter(|&id| id <= DeviceId::LAST).ok_or(Error::TooManyDevices)?;
        self.devices.insert(id, device);
        Ok(id)
    }

    /// The host, then each device.
    pub fn parts(&self) -> impl Iterator<Item = (DeviceId, &Module)> {
        std::iter::once((DeviceId::HOST, &self.host)).chain(self.devices.iter().map(|(&id, device)| (id, device)))
    }

    /// Runs LLVM's verifier on each part.
    pub fn verify(&self) -> Result<(), Error> {
        self.parts().try_for_each(|(id, part)| part.verify().map_err(|error| Error::Invalid(id, error)))
    }
}
