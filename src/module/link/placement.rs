//! Decides which device each part of each input joins.

use std::collections::BTreeMap;

use super::input::LinkInput;
use super::target::Target;
use crate::module::layout::check_compatible;
use crate::module::{DeviceId, Error};

/// The devices of a link.
#[derive(Default)]
pub struct Placement {
    /// Each device's target, and the file that brought it in.
    pub devices: BTreeMap<DeviceId, (Target, String)>,
    /// For each input, the new number of each of its parts.
    pub numbers: Vec<BTreeMap<DeviceId, DeviceId>>,
}

impl Placement {
    pub fn of(inputs: &[LinkInput]) -> Result<Self, Error> {
        let mut placement = Self::default();
        for input in inputs {
            placement.add(input).map_err(|error| error.in_file(&input.file))?;
        }
        for (input, numbers) in inputs.iter().zip(&placement.numbers) {
            for (part, target) in &input.targets {
                placement.check_layout(target, numbers[part]).map_err(|error| error.in_file(&input.file))?;
            }
        }
        Ok(placement)
    }

    /// The devices that an ordinary module joins beside its own: a GPU library serves every model that it suits.
    pub fn further_devices(&self, target: &Target, own: DeviceId) -> Vec<DeviceId> {
        let is_served = |(device, (other, _)): &(&DeviceId, &(Target, String))| {
            **device != own && target.is_gpu() && target.suits(other)
        };
        self.devices.iter().filter(is_served).map(|(&device, _)| device).collect()
    }

    /// Whether more than one input has a part for this device.
    pub fn is_shared(&self, device: DeviceId) -> bool {
        self.numbers.iter().flat_map(BTreeMap::values).filter(|&&other| other == device).count() > 1
    }

    fn add(&mut self, input: &LinkInput) -> Result<(), Error> {
        let mut numbers = BTreeMap::new();
        for (part, target) in &input.targets {
            // Two devices of one input stay two, even if they have the same target.
            let device = self.choose(target, |device| numbers.values().all(|taken| *taken != device))?;
            let (known, _) = self.devices.entry(device).or_insert_with(|| (target.clone(), input.file.clone()));
            known.narrow_to(target);
            numbers.insert(*part, device);
        }
        self.numbers.push(numbers);
        Ok(())
    }

    fn choose(&self, target: &Target, is_free: impl Fn(DeviceId) -> bool) -> Result<DeviceId, Error> {
        let suits = |(&device, (known, _)): (&DeviceId, &(Target, String))| {
            let suits = match device {
                DeviceId::HOST if target.is_device => target.is_gpu() && known.suits(target),
                DeviceId::HOST => known.triple.is_empty() || target.triple.is_empty() || known.suits(target),
                _ => known.suits(target),
            };
            (suits && is_free(device)).then_some(device)
        };
        let existing = self.devices.iter().find_map(suits);
        let can_be_first_host = !target.is_device && !self.devices.contains_key(&DeviceId::HOST);
        match existing {
            Some(device) if target.is_gpu() || !can_be_first_host => Ok(device),
            _ if can_be_first_host => Ok(DeviceId::HOST),
            _ => DeviceId::after(self.devices.keys()),
        }
    }

    fn check_layout(&self, target: &Target, device: DeviceId) -> Result<(), Error> {
        [DeviceId::HOST, device].iter().filter_map(|device| self.devices.get(device)).try_for_each(|(other, file)| {
            check_compatible(&target.data_layout, &other.data_layout)
                .map_err(|cause| Error::Layout(file.clone(), cause))
        })
    }
}
