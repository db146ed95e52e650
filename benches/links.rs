//! Times the link of a generated project against stock full LTO: clean, and after editing one file.
//! Each argument is a number of files, of eight kernels each. For example: `cargo bench --bench links -- 1 20 200`.

#[path = "../tests/builds/generated.rs"]
mod generated;
#[allow(dead_code, reason = "the benchmark of the formats uses the rest")]
#[path = "formats/measure.rs"]
mod measure;

use std::path::Path;
use std::process::Command;
use std::{env, fs};

use anyhow::Result;

use measure::Cost;

const FLAGS: [&str; 3] = ["-O3", "-fopenmp", "-fopenmp-targets=x86_64-pc-linux-gnu"];
const STOCK_FLAGS: [&str; 5] = ["-flto", "-foffload-lto", "-fuse-ld=lld", "-Wl,--device-compiler=-fuse-ld=lld", "-w"];
const ROUNDS: usize = 3;

fn main() -> Result<()> {
    let sizes: Vec<usize> = env::args().filter_map(|word| word.parse().ok()).collect();
    println!("| Kernels | Link | Wall, s | Processor, s | Largest process, MB |\n|---|---|---|---|---|");
    for &files in if sizes.is_empty() { &[20][..] } else { &sizes } {
        let costs = time_links(files)?;
        for (name, cost) in ["stock", "hetlink, clean", "hetlink, one file edited"].iter().zip(costs) {
            let Cost { seconds, processor_seconds, megabytes } = cost;
            println!("| {} | {name} | {seconds:.2} | {processor_seconds:.2} | {megabytes:.0} |", files * 8);
        }
    }
    Ok(())
}

fn time_links(files: usize) -> Result<[Cost; 3]> {
    let (for_stock, for_us) = (tempfile::tempdir()?, tempfile::tempdir()?);
    let stock_objects = compile_project(stock, for_stock.path(), files)?;
    let objects = compile_project(ours, for_us.path(), files)?;
    let mut best = [Cost::WORST; 3];
    for round in 1..=ROUNDS {
        best[0] = best[0].best_of(Cost::of(stock(for_stock.path()).args(&stock_objects))?);
        best[1] = best[1].best_of(Cost::of(ours(for_us.path()).args(&objects))?);
        Cost::of(ours(for_us.path()).arg("-c").arg(generated::write_file(for_us.path(), 0, round)?))?;
        best[2] = best[2].best_of(Cost::of(ours(for_us.path()).args(&objects))?);
        fs::remove_dir_all(for_us.path().join("hetlink"))?;
    }
    Ok(best)
}

/// Returns the names of the objects.
fn compile_project(compiler: fn(&Path) -> Command, folder: &Path, files: usize) -> Result<Vec<String>> {
    let compile = |source: &String| Cost::of(compiler(folder).args(["-c", source])).map(|_| source.replace(".c", ".o"));
    hetlink::llvm::in_parallel(&generated::write_project(folder, files)?, compile).into_iter().collect()
}

fn stock(folder: &Path) -> Command {
    let mut command = Command::new("clang-22");
    command.args(FLAGS).args(STOCK_FLAGS).current_dir(folder);
    command
}

fn ours(folder: &Path) -> Command {
    let mut command = Command::new(env!("CARGO_BIN_EXE_hetlink"));
    command.arg("clang-22").args(FLAGS).current_dir(folder);
    command.env("XDG_CACHE_HOME", folder).env_remove("HETLINK_CACHE_SIZE");
    command
}
