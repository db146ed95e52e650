//! Optimises a whole program at its link, by running clang's linker wrapper twice on the same inputs.
//!
//! The first run is stopped in each linker, once that has settled archives, weak symbols and exports, and gives us the
//! merged modules. In the second run the plugin swaps each for its optimised version.

use std::collections::{BTreeSet, HashMap};
use std::ffi::{OsStr, OsString};
use std::fs;
use std::path::Path;
use std::process::{ExitStatus, Output};

use super::build::Build;
use super::exchange::{self, Exchange, Point, Reply};
use super::job::Job;
use super::progress::Progress;
use super::{Error, pieces, toolchain};
use crate::llvm::{self, Module};
use crate::offload::Target;
use crate::passes::Options;

const NVPTX: &str = "nvptx64-nvidia-cuda";
const AMDGPU: &str = "amdgcn-amd-amdhsa";
const BITCODE_MAGIC: &[u8] = b"BC\xc0\xde";

/// The merged modules of one link.
struct Dump {
    host: Vec<u8>,
    devices: Vec<Vec<u8>>,
    /// How many device images the link makes, with or without bitcode.
    image_count: usize,
    /// Whether every input of every device link is bitcode that was merged.
    is_all_merged: bool,
}

pub(super) fn link(build: &mut Build<'_>, job: &Job) -> Result<ExitStatus, Error> {
    job.values("--linker-path=").try_for_each(|linker| toolchain::check_linker(Path::new(linker)))?;
    let job = with_one_sanitizer_runtime(with_device_flags(job), build.scratch.path())?;
    if build.command.is_unoptimised {
        return build.run_plainly(&job);
    }
    let progress = Progress::start();
    let ended = optimise_and_link(build, &job, &progress)?;
    build.timings = Some(progress.finish());
    let Some(output) = ended else { return build.run_plainly(&job) };
    Ok(exchange::pass_on(&output))
}

/// Gives `None` if the link is to be run as it is.
fn optimise_and_link(build: &mut Build<'_>, job: &Job, progress: &Progress) -> Result<Option<Output>, Error> {
    progress.begin("merging");
    let mut hooked = with_plugin(job, &exchange::plugin(&build.scratch)?);
    let Some(dump) = dump(build, &hooked)? else {
        check_objects(job)?;
        build.decline("the link has no host code that was compiled by hetlink with optimisation");
        return Ok(None);
    };
    if dump.devices.len() != dump.image_count {
        build.decline("a device of the link has no code that was compiled by hetlink with optimisation");
        return Ok(None);
    }

    progress.begin("optimising across the boundary");
    let is_executable = !["-shared", "-r", "--relocatable", "-static"].iter().any(|flag| job.has(flag));
    let options = Options { is_executable, sees_all_device_code: dump.is_all_merged, ..Options::default() };
    let devices: Vec<_> = dump.devices.iter().map(Vec::as_slice).collect();
    let Some(mut module) = build.optimise(&dump.host, &devices, options) else { return Ok(None) };
    hooked.arguments.extend(pieces::compile(build, job, &mut module, progress)?);

    progress.begin("linking");
    let swaps =
        [dump.host].into_iter().chain(dump.devices).zip(module.parts().map(|(_, part)| part.to_bitcode())).collect();
    drop(module);
    swap(build, &hooked, &swaps, progress).map(Some)
}

/// The triples that the link may have devices for.
fn device_triples(job: &Job) -> BTreeSet<String> {
    let named = job
        .values("--device-compiler=")
        .filter_map(|value| Some(value.to_str()?.split_once('=')?.0))
        .filter(|triple| !triple.starts_with('-'));
    named
        .chain(job.values("--host-triple=").filter_map(OsStr::to_str))
        .chain([NVPTX, AMDGPU])
        .map(str::to_owned)
        .collect()
}

/// Adds what the device links need in order to compile bitcode as well as a compile would have.
fn with_device_flags(job: &Job) -> Job {
    let mut ours: Vec<OsString> = vec!["-z".into(), "nostart-stop-gc".into()];
    for triple in device_triples(job) {
        let flag = |value: &OsStr| OsString::from_iter([format!("--device-compiler={triple}=").as_ref(), value]);
        if !is_gpu(&triple) {
            ours.push(flag("-fuse-ld=lld".as_ref()));
        }
        if job.values(&format!("--device-compiler={triple}=-O")).next().is_none() {
            let level = job.values("-plugin-opt=O").last().map_or("3".into(), OsStr::to_string_lossy);
            ours.push(flag(format!("-O{level}").as_ref()));
        }
        if triple.starts_with("nvptx") {
            ours.extend(
                job.values("--cuda-path=").map(|path| flag(&OsString::from_iter(["--cuda-path=".as_ref(), path]))),
            );
        }
    }
    Job { program: job.program.clone(), arguments: [&job.arguments[..], &ours].concat() }
}

/// The wrapper links every archive into a CPU device's image too, and a second copy of a sanitizer's runtime cannot
/// start. A linker script hides the archive from the wrapper, and the image then uses the program's own copy.
fn with_one_sanitizer_runtime(mut job: Job, folder: &Path) -> Result<Job, Error> {
    let is_runtime = |name: &str| {
        name.starts_with("libclang_rt.") && name.contains("san") && !name.contains("_static") && name.ends_with(".a")
    };
    let mut has_runtime = false;
    for argument in &mut job.arguments {
        if let Some(name) = Path::new(argument).file_name().and_then(OsStr::to_str).filter(|name| is_runtime(name)) {
            let script = folder.join(name).with_extension("script");
            fs::write(&script, [b"INPUT(\"", argument.as_encoded_bytes(), b"\")"].concat())?;
            (*argument, has_runtime) = (script.into(), true);
        }
    }
    let on_cpus = device_triples(&job).into_iter().filter(|triple| has_runtime && !is_gpu(triple));
    job.arguments
        .extend(on_cpus.map(|triple| format!("--device-linker={triple}=--unresolved-symbols=ignore-all").into()));
    Ok(job)
}

fn is_gpu(triple: &str) -> bool {
    triple.starts_with("nvptx") || triple.starts_with("amdgcn")
}

fn with_plugin(job: &Job, plugin: &Path) -> Job {
    let load = format!("-load-pass-plugin={}", plugin.display());
    let for_device = |triple: String| {
        format!("--device-linker={triple}={}{load}", if triple.starts_with("nvptx") { "--plugin-opt=" } else { "-" })
    };
    let ours = device_triples(job).into_iter().map(for_device).chain([format!("-{load}")]).map(OsString::from);
    Job { program: job.program.clone(), arguments: job.arguments.iter().cloned().chain(ours).collect() }
}

/// Runs the link as far as the host's merged module. Gives `None` if it fails or ends before that.
fn dump(build: &Build<'_>, job: &Job) -> Result<Option<Dump>, Error> {
    let folder = build.scratch.path().join("dump");
    fs::create_dir(&folder)?;
    let mut job = job.clone();
    job.arguments.retain(|argument| !argument.to_string_lossy().ends_with("-save-temps"));
    if let Some(index) = job.index_after("-o") {
        job.arguments[index] = build.scratch.path().join("unused").into();
    }

    let mut exchange = Exchange::start(job.command(&folder)?, Point::Link, true, &build.scratch)?;
    let (mut devices, mut found) = (Vec::new(), None);
    while let Some(mut request) = exchange.next()? {
        let bitcode = std::mem::take(&mut request.bitcode);
        let Ok(mut module) = Module::from_bitcode(&bitcode) else { continue };
        if Target::of(&module) == Target::Cpu && !module.has_flag("openmp-device") && has_wrapped_images(&folder)? {
            let (image_count, is_all_merged) = survey(&folder)?;
            found = Some(Dump { host: bitcode, devices: std::mem::take(&mut devices), image_count, is_all_merged });
            request.reply(Reply::Stop);
            continue;
        }
        devices.push(bitcode);
        if Target::of(&module) == Target::Nvptx {
            // NVIDIA's tools refuse an empty image.
            module.hollow_out();
            request.reply(Reply::Replace(&module.to_bitcode()));
        } else {
            request.reply(Reply::Stop);
        }
    }
    exchange.finish()?;
    Ok(found)
}

/// Whether the wrapper has finished with the devices.
fn has_wrapped_images(folder: &Path) -> Result<bool, Error> {
    Ok(fs::read_dir(folder)?.flatten().any(|file| file.file_name().to_string_lossy().contains(".image.wrapper")))
}

/// Counts the device images among the wrapper's temporary files, and says whether their inputs were all merged.
fn survey(folder: &Path) -> Result<(usize, bool), Error> {
    let (mut image_count, mut is_all_merged) = (0, true);
    for file in fs::read_dir(folder)? {
        let path = file?.path();
        match path.extension().and_then(OsStr::to_str) {
            Some("img") => image_count += 1,
            Some("o") if !path.to_string_lossy().contains(".image.wrapper") => {
                let input = fs::read(path)?;
                is_all_merged &= input.starts_with(BITCODE_MAGIC) && !llvm::is_thin_lto(&input);
            }
            _ => {}
        }
    }
    Ok((image_count, is_all_merged))
}

/// Runs the real link. A module that is not one of those dumped, byte for byte, fails it.
fn swap(build: &Build<'_>, job: &Job, swaps: &HashMap<Vec<u8>, Vec<u8>>, progress: &Progress) -> Result<Output, Error> {
    let mut exchange = Exchange::start(job.command(build.scratch.path())?, Point::Link, progress.is_shown(), &build.scratch)?;
    while let Some(request) = exchange.next()? {
        match swaps.get(&request.bitcode) {
            Some(optimised) => request.reply(Reply::Replace(optimised)),
            None => progress.say("hetlink: error: an input changed during the link; link again"),
        }
    }
    Ok(exchange.finish()?)
}

/// Finds an object on the command line that no linker could read, to say so more plainly than a linker does.
fn check_objects(job: &Job) -> Result<(), Error> {
    let output = job.after("-o");
    let objects = job
        .arguments
        .iter()
        .map(Path::new)
        .filter(|&path| path.extension().is_some_and(|found| found == "o") && Some(path) != output);
    for (path, bytes) in objects.filter_map(|path| Some((path, fs::read(path).ok()?))) {
        let cause = match bytes.starts_with(BITCODE_MAGIC) {
            true => Module::from_bitcode(&bytes).err().map(|error| error.to_string()),
            false => object::File::parse(&*bytes).err().map(|_| "it is neither an object file nor bitcode".to_owned()),
        };
        cause.map_or(Ok(()), |cause| Err(Error::UnreadableObject { path: path.into(), cause }))?;
    }
    Ok(())
}
