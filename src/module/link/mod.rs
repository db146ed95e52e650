//! Links modules for several targets into one heterogeneous module.

mod input;
mod placement;
mod renumber;
mod target;

use std::collections::BTreeMap;

use input::Contents;
pub use input::LinkInput;
use placement::Placement;
use target::Target;

use super::verify::verify_part;
use super::{DeviceId, Error, HeterogeneousModule};
use crate::llvm::{self, Linker, Module};

/// Links inputs of one target together by LLVM's rules, and makes each new target the next device.
///
/// The first target is the host, unless its input is known to be device code. Devices are linked in parallel.
pub fn link(inputs: Vec<LinkInput>) -> Result<HeterogeneousModule, Error> {
    let placement = Placement::of(&inputs)?;
    let mut pieces: BTreeMap<DeviceId, Vec<Piece>> = BTreeMap::new();
    for (index, input) in inputs.into_iter().enumerate() {
        let file = input.file.clone();
        for (device, ir) in distribute(input, index, &placement).map_err(|error| error.in_file(&file))? {
            pieces.entry(device).or_default().push(Piece { file: file.clone(), ir });
        }
    }
    let link_one = |(device, pieces)| Ok((device, link_device(device, &placement.devices[&device].0, pieces)?));
    llvm::in_parallel(pieces, link_one).into_iter().collect()
}

/// One input's share of one device.
struct Piece {
    file: String,
    ir: Ir,
}

enum Ir {
    Bitcode(Vec<u8>),
    Parsed(Module),
}

impl Ir {
    fn to_bitcode(&self) -> Vec<u8> {
        match self {
            Self::Bitcode(bitcode) => bitcode.clone(),
            Self::Parsed(module) => module.to_bitcode(),
        }
    }
}

fn distribute(input: LinkInput, index: usize, placement: &Placement) -> Result<Vec<(DeviceId, Ir)>, Error> {
    let numbers = &placement.numbers[index];
    let mut parts = match input.contents {
        Contents::Bitcode(bitcode) => vec![(numbers[&DeviceId::HOST], Ir::Bitcode(bitcode))],
        Contents::Parsed(mut module) => {
            if !module.devices.is_empty() {
                renumber::protect_referenced_symbols(&mut module, &format!(".input{index}"), |part| {
                    numbers.get(&part).is_some_and(|&device| placement.is_shared(device))
                });
                renumber::renumber_references(&module, numbers)?;
            }
            module.into_parts().map(|(part, module)| (numbers[&part], Ir::Parsed(module))).collect()
        }
    };
    if let ([(_, target)], [(own, ir)]) = (&input.targets[..], &parts[..]) {
        let further = placement.further_devices(target, *own);
        let copies: Vec<_> = further.into_iter().map(|device| (device, Ir::Bitcode(ir.to_bitcode()))).collect();
        parts.extend(copies);
    }
    Ok(parts)
}

fn link_device(device: DeviceId, target: &Target, pieces: Vec<Piece>) -> Result<Module, Error> {
    let files = pieces.iter().map(|piece| piece.file.as_str()).collect::<Vec<_>>().join(", ");
    let mut pieces = pieces.into_iter();
    let mut module = match pieces.next() {
        Some(Piece { file, ir: Ir::Bitcode(bitcode) }) => llvm::blaming(&file, || Module::from_bitcode(&bitcode))
            .map_err(|error| Error::bitcode(error).in_file(&file))?,
        Some(Piece { ir: Ir::Parsed(module), .. }) => module,
        None => Module::empty(),
    };
    module.drop_outdated_debug_information();
    module.set_triple(&target.triple);
    module.set_data_layout(&target.data_layout).map_err(|error| Error::Link(device, error))?;

    let mut linker = Linker::new(&mut module);
    for Piece { file, ir } in pieces {
        let linked = llvm::blaming(&file, || match ir {
            Ir::Bitcode(bitcode) => linker.add(&bitcode),
            Ir::Parsed(module) => module.check_linkable().and_then(|()| linker.add(&module.to_bitcode())),
        });
        linked.map_err(|error| Error::Link(device, error).in_file(&file))?;
    }
    drop(linker);
    llvm::blaming(&files, || verify_part(device, &module)).map_err(|error| error.in_file(&files))?;
    Ok(module)
}
