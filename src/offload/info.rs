//! `!omp_offload.info`: clang's list of the target regions and `declare target` variables of a module.

use std::collections::BTreeSet;

use serde::Serialize;

use super::Error;
use crate::llvm::{Metadata, Module};
use crate::module::DeviceId;

const LIST: &str = "omp_offload.info";
const REGION_FORM: &str = "!{i32 0, i32 device id, i32 file id, !\"parent\", i32 line, i32 count, i32 order}";
const VARIABLE_FORM: &str = "!{i32 1, !\"name\", i32 flags, i32 order}";
const EITHER_FORM: &str = "i32 0 for a region or i32 1 for a variable, as the first operand";

/// The contents of `!omp_offload.info`.
#[derive(Clone, Default, PartialEq, Eq, Debug, Serialize)]
pub struct OffloadInfo {
    /// The target regions.
    pub regions: Vec<RegionInfo>,
    /// The `declare target` variables.
    pub variables: Vec<VariableInfo>,
}

/// One target region.
#[derive(Clone, PartialEq, Eq, Debug, Serialize)]
pub struct RegionInfo {
    /// The disk that held the source file. It is no [`DeviceId`].
    pub device_id: u64,
    /// The source file's number on that disk.
    pub file_id: u64,
    /// The symbol of the function that holds the region.
    pub parent: String,
    /// The source line.
    pub line: u64,
    /// How many regions come before it on that line.
    pub count: u64,
    /// Its position among the entries of its source file. Orders repeat after linking.
    pub order: u64,
}

/// One `declare target` variable.
#[derive(Clone, PartialEq, Eq, Debug, Serialize)]
pub struct VariableInfo {
    /// The symbol.
    pub name: String,
    /// 0 for `to`, 1 for `link`, 2 for `enter`, 8 for `indirect`.
    pub flags: u64,
    /// Its position among the entries of its source file.
    pub order: u64,
}

impl OffloadInfo {
    /// Reads the list of one part, whose number errors give. A part with no list has no regions or variables.
    pub fn read(device: DeviceId, part: &Module) -> Result<Self, Error> {
        let mut info = Self::default();
        for (index, node) in part.named_metadata(LIST).into_iter().enumerate() {
            let operands = node.operands();
            let malformed = |expected| Error::Metadata { device, list: LIST, index, expected };
            match operands.split_first().map(|(&kind, rest)| (number(kind), rest)) {
                Some((Some(0), rest)) => info.regions.push(RegionInfo::read(rest).ok_or(malformed(REGION_FORM))?),
                Some((Some(1), rest)) => info.variables.push(VariableInfo::read(rest).ok_or(malformed(VARIABLE_FORM))?),
                _ => return Err(malformed(EITHER_FORM)),
            }
        }
        Ok(info)
    }

    /// Takes the regions of kernels that have been removed out of a part's list.
    pub fn forget_regions(part: &Module, kernels: &BTreeSet<String>) {
        let kernel_of = |node: Metadata<'_>| Some(RegionInfo::read(node.operands().get(1..)?)?.kernel_name());
        part.retain_named_metadata(LIST, |node| kernel_of(node).is_none_or(|kernel| !kernels.contains(&kernel)));
    }
}

impl RegionInfo {
    fn read(operands: &[Option<Metadata<'_>>]) -> Option<Self> {
        let [device_id, file_id, parent, line, ref count @ .., order] = *operands else { return None };
        let count = match *count {
            [] => 0,
            [count] => number(count)?,
            _ => return None,
        };
        let (device_id, file_id) = (number(device_id)?, number(file_id)?);
        Some(Self { device_id, file_id, parent: parent?.as_text()?, line: number(line)?, count, order: number(order)? })
    }

    /// The name of the region's kernel on the devices.
    pub fn kernel_name(&self) -> String {
        let Self { device_id, file_id, parent, line, count, .. } = self;
        let suffix = if *count == 0 { String::new() } else { format!("_{count}") };
        format!("__omp_offloading_{device_id:x}_{file_id:x}_{parent}_l{line}{suffix}")
    }
}

impl VariableInfo {
    fn read(operands: &[Option<Metadata<'_>>]) -> Option<Self> {
        let [name, flags, order] = *operands else { return None };
        Some(Self { name: name?.as_text()?, flags: number(flags)?, order: number(order)? })
    }
}

fn number(operand: Option<Metadata<'_>>) -> Option<u64> {
    operand?.as_value()?.as_unsigned()
}
