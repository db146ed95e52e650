//! Times the guard of an OpenMP launch by itself. A stand-in for the runtime's launch call does nothing, so what is
//! left is the guard and the setting up of the arguments, which a build with no guard has too.

#[path = "../support/mod.rs"]
mod support;

use std::path::Path;
use std::process::Command;

use anyhow::Result;
use support::command::run;
use support::hetlink;

fn main() -> Result<()> {
    let (folder, sources) =
        (Path::new(env!("CARGO_TARGET_TMPDIR")), Path::new(env!("CARGO_MANIFEST_DIR")).join("benches/guards"));
    let libraries = run(Command::new("llvm-config-22").arg("--libdir"))?.output;
    run(Command::new("clang-22")
        .current_dir(folder)
        .args(["-shared", "-fPIC", "-o", "no_launch.so"])
        .arg(sources.join("no_launch.c")))?;

    let nanoseconds = |options: &[&str]| -> Result<f64> {
        let mut build = hetlink();
        build.current_dir(folder).args(options).args([
            "clang-22",
            "-O3",
            "-fopenmp",
            "-fopenmp-targets=x86_64-pc-linux-gnu",
            "-o",
            "guards",
        ]);
        run(build.arg(sources.join("launches.c")))?;
        let mut program = Command::new(folder.join("guards"));
        program.env("LD_LIBRARY_PATH", libraries.trim()).env("LD_PRELOAD", folder.join("no_launch.so"));
        Ok(run(&mut program)?.output.trim().parse()?)
    };
    let (guarded, bare) = (nanoseconds(&["--disable=transfers"])?, nanoseconds(&["--disable=transfers,noalias"])?);
    println!("a guard on four buffers, two of them swapped at each launch: {:.1} ns", guarded - bare);
    Ok(())
}
