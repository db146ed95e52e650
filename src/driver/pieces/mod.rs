//! Compiles the bodies of a CPU's kernels, and of their fallbacks on the host, in parallel and through a cache.
//!
//! The linker would compile each merged module on one core, and these bodies are most of that work. So they are moved
//! to *pieces*: small modules, which we compile as the linker would have. The linker gets what remains, and our objects.
//! What is in a piece depends only on the program, so the output is the same with any cache and any number of cores.

mod cache;
mod flags;
mod jobserver;
mod split;

use std::ffi::OsString;
use std::fs;

pub(super) use self::cache::Cache;
use self::flags::Side;
use self::jobserver::in_parallel;
use self::split::Split;
use super::Error;
use super::build::Build;
use super::job::Job;
use super::progress::Progress;
use crate::llvm::{self, MachineCode, Module};
use crate::module::{DeviceId, HeterogeneousModule};

/// The pieces of the host or of one device.
struct Part {
    id: DeviceId,
    side: Side,
    level: u8,
    split: Split,
}

/// Takes what it can out of the module, and returns the arguments that give it back to the link as objects.
pub(super) fn compile(
    build: &Build<'_>,
    job: &Job,
    module: &mut HeterogeneousModule,
    progress: &Progress,
) -> Result<Vec<OsString>, Error> {
    progress.begin("splitting");
    let parts = split_all(job, module);
    let pieces: Vec<_> =
        parts.iter().flat_map(|part| part.split.pieces.iter().map(|piece| (&piece[..], part.level))).collect();
    if pieces.is_empty() {
        return Ok(Vec::new());
    }

    progress.begin("compiling kernels");
    let cache = Cache::from_environment();
    let compiled = in_parallel(&pieces, |&(bitcode, level)| {
        let (code, was_cached) = cache.fetch_or_generate(bitcode, level)?;
        progress.count_piece(pieces.len(), was_cached);
        Ok(code)
    });
    cache.trim();
    // The linker will meet the same error, and report it in its own words.
    let Ok(compiled) = compiled.into_iter().collect::<Result<Vec<MachineCode>, llvm::Error>>() else {
        return Ok(Vec::new());
    };

    let (mut compiled, mut arguments) = (compiled.into_iter().enumerate(), Vec::new());
    for part in parts {
        let mut objects = Vec::new();
        for (index, code) in compiled.by_ref().take(part.split.pieces.len()) {
            code.warnings.lines().for_each(|warning| progress.say(&format!("hetlink: warning: {warning}")));
            let path = build.scratch.short_path(&format!("piece-{index}.o"));
            fs::write(&path, code.object)?;
            objects.push(path);
        }
        arguments.extend(part.side.arguments_for(&objects));
        module.parts_mut().filter(|(id, _)| *id == part.id).for_each(|(_, rest)| part.split.remove_from(rest));
    }
    Ok(arguments)
}

fn split_all(job: &Job, module: &HeterogeneousModule) -> Vec<Part> {
    // The wrapper tells the device links apart by triple alone.
    let is_alone = |part: &Module| module.devices.values().filter(|other| other.triple() == part.triple()).count() == 1;
    let wanted = module.parts().filter(|(_, part)| part.triple().starts_with("x86_64-")).filter_map(|(id, part)| {
        let side =
            if id == DeviceId::HOST { Side::Host } else { is_alone(part).then(|| Side::Device(part.triple()))? };
        let level = side.plain_level(job)?;
        Some((id, side, level, part))
    });
    wanted.filter_map(|(id, side, level, part)| Some(Part { id, side, level, split: Split::of(part)? })).collect()
}
