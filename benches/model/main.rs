//! Checks the static model against an H100's times for the shapes and their versions by hand. It needs no GPU.
//!
//! Each shape's host code is linked with `runtime.c`, so the model sees the very launches that were timed.

#[path = "../support/mod.rs"]
mod support;

use std::collections::BTreeMap;
use std::fs;
use std::path::Path;
use std::process::Command;

use anyhow::{Context, Result};
use hetlink::analysis::kernel::CallTree;
use hetlink::analysis::sketch::{Differences, Sketch};
use hetlink::module::HeterogeneousModule;
use support::command::run;
use support::{hetlink, llvm_tool};

const ROOT: &str = env!("CARGO_MANIFEST_DIR");
/// Two versions whose times differ by less than this factor are not ranked.
const TIE: f64 = 1.1;

/// One version of a shape. The times are in microseconds.
struct Version {
    name: String,
    measured: f64,
    expected: f64,
    /// What the model took on the host.
    cost: f64,
}

fn main() -> Result<()> {
    let toolkit = run(&mut Command::new(Path::new(ROOT).join("scripts/find-or-install-cuda")))?.output;
    let mut folders = Vec::new();
    for entry in Path::new(ROOT).join("tests/programs/cuda/shapes").read_dir()? {
        folders.extend(Some(entry?.path()).filter(|path| path.is_dir()));
    }
    folders.sort();

    println!("{:44}{:>10}{:>10}{:>8}{:>12}", "Microseconds", "H100", "model", "ratio", "to model it");
    let mut shapes = Vec::new();
    for folder in folders {
        let shape = folder.file_name().context("a folder has a name")?.to_string_lossy();
        let versions =
            model(&folder, &Path::new(env!("CARGO_TARGET_TMPDIR")).join("model").join(&*shape), toolkit.trim())?;
        for Version { name, measured, expected, cost } in &versions {
            let (name, ratio) = (format!("{shape} {name}"), expected / measured);
            println!("{name:44}{measured:10.1}{expected:10.1}{ratio:8.2}{cost:12.0}");
        }
        shapes.push(versions);
    }
    summarise(&shapes);
    Ok(())
}

fn model(shape: &Path, folder: &Path, toolkit: &str) -> Result<Vec<Version>> {
    fs::create_dir_all(folder)?;
    let compile = |command: &mut Command| {
        let flags = ["-O3", "-w", "-DBY_HAND", "--offload-arch=sm_90", &format!("--cuda-path={toolkit}"), "-c"];
        run(command.current_dir(folder).args(flags).arg(shape.join("main.cu")))
    };
    compile(hetlink().arg("--save=saved.bc").arg(llvm_tool("clang++").get_program()))?;
    // Clang registers the kernels only if it has a file to embed. Any will do.
    compile(llvm_tool("clang++").args([
        "--cuda-host-only",
        "-Xclang",
        "-fcuda-include-gpubinary",
        "-Xclang",
        "saved.bc",
    ]))?;
    write_sketches(folder)?;
    let runtime = [format!("-I{ROOT}/runtime"), format!("{ROOT}/benches/model/runtime.c")];
    run(llvm_tool("clang").current_dir(folder).args(["-std=c23", "-O2", "main.o", "-lstdc++"]).args(runtime))?;

    let output = run(Command::new(folder.join("a.out")).current_dir(folder).env_remove("LAUNCHES"))?.output;
    let times = fs::read_to_string(shape.join("h100.txt"))?;
    let version = |line: &str| {
        let [expected, cost, name, _hash] = line.split(' ').collect::<Vec<_>>()[..] else { return None };
        let measured = times.lines().find_map(|line| line.strip_prefix(name)?.strip_prefix(' '))?.parse().ok()?;
        let microseconds = |text: &str| Some(text.parse::<f64>().ok()? / 1_000.0);
        Some(Version { name: name.into(), measured, expected: microseconds(expected)?, cost: microseconds(cost)? })
    };
    output.lines().map(|line| version(line).with_context(|| format!("cannot read `{line}`"))).collect()
}

fn write_sketches(folder: &Path) -> Result<()> {
    let module = HeterogeneousModule::read("saved.bc", &fs::read(folder.join("saved.bc"))?)?;
    let device = module.devices.values().next().context("the shape has no device")?;
    let as_it_is = Differences { geometry: &BTreeMap::new(), arguments: Vec::new() };
    for kernel in device.functions().filter(|function| function.is_definition() && !function.is_local()) {
        if let Some(Sketch(bytes)) = Sketch::of(&CallTree::of(device, kernel), &as_it_is) {
            fs::write(folder.join(format!("{}.sketch", kernel.name())), bytes)?;
        }
    }
    Ok(())
}

fn summarise(shapes: &[Vec<Version>]) {
    let errors = Vec::from_iter(shapes.iter().flatten().map(|found| (found.expected / found.measured).ln().abs()));
    println!("\nThe error over {} times: {}", errors.len(), mean_and_worst(&errors));

    let pairs = shapes.iter().flat_map(|all| all.iter().flat_map(move |fast| all.iter().map(move |slow| (fast, slow))));
    let pairs = Vec::from_iter(pairs.filter(|(fast, slow)| slow.measured > fast.measured * TIE));
    let right = pairs.iter().filter(|(fast, slow)| fast.expected < slow.expected).count();
    println!("Pairs of one shape's versions in the right order: {right} of {}", pairs.len());

    let loss = |all: &Vec<Version>| {
        let best = |time: fn(&Version) -> f64| all.iter().min_by(|left, right| time(left).total_cmp(&time(right)));
        Some((best(|found| found.expected)?.measured / best(|found| found.measured)?.measured).ln())
    };
    let losses = Vec::from_iter(shapes.iter().filter_map(loss));
    println!("The time of the model's choice over the best version's: {}", mean_and_worst(&losses));
}

fn mean_and_worst(logarithms: &[f64]) -> String {
    let mean = logarithms.iter().sum::<f64>() / logarithms.len() as f64;
    format!(
        "{:.2}x by geometric mean, and {:.2}x at worst",
        mean.exp(),
        logarithms.iter().copied().fold(0.0, f64::max).exp()
    )
}
