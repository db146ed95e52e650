//! Times each subcommand on a generated OpenMP project, beside the stock tools that come nearest.
//! Each argument is a number of files, of eight kernels each: `cargo bench --bench subcommands -- 1 20 200`.

mod support;

use std::env;
use std::path::Path;
use std::process::Stdio;

use anyhow::Result;

use support::cost::Cost;
use support::project::Platform;
use support::{hetlink, llvm_tool};

const ROUNDS: usize = 3;

/// A subcommand, and the commands that do as much of its work as stock tools can. Each reads what an earlier one wrote.
/// `OBJECTS` stands for the project's objects.
const TASKS: [(&str, &[&str]); 11] = [
    ("link OBJECTS -o all.bc", &[]),
    ("convert all.bc -o all.ll", &["llvm-dis all.bc -o stock.ll"]),
    ("split all.bc -o parts", &["llvm-modextract -n 0 all.bc -o 0.bc", "llvm-modextract -n 1 all.bc -o 1.bc"]),
    ("verify all.bc", &["opt -disable-output parts/0.bc", "opt -disable-output parts/1.bc"]),
    (
        "opt all.bc --passes=instcombine<no-verify-fixpoint> -o simple.bc",
        &[
            "opt -passes=instcombine<no-verify-fixpoint> parts/0.bc -o 0.bc",
            "opt -passes=instcombine<no-verify-fixpoint> parts/1.bc -o 1.bc",
        ],
    ),
    ("opt all.bc -o optimised.bc", &[]),
    ("inspect all.bc --json", &[]),
    (
        "embed parts/0.bc --image parts/1.bc,triple=x86_64-pc-linux-gnu -o both.bc",
        &[
            "llvm-offload-binary --image=file=parts/1.bc,triple=x86_64-pc-linux-gnu -o image.bin",
            "clang -c -emit-llvm -Xclang -disable-llvm-passes -Xclang -fembed-offload-object=image.bin parts/0.bc -o 0.bc",
        ],
    ),
    ("extract both.bc -o images", &["llvm-offload-binary both.bc --image=file=1.bc,triple=x86_64-pc-linux-gnu"]),
    ("completions bash", &[]),
    ("manual", &[]),
];

fn main() -> Result<()> {
    let sizes: Vec<usize> = env::args().filter_map(|word| word.parse().ok()).collect();
    println!("| Files | Subcommand | Wall, s | Stock, s | Memory, MB |\n|---|---|---|---|---|");
    for &files in if sizes.is_empty() { &[1, 20][..] } else { &sizes } {
        let folder = tempfile::tempdir_in(env!("CARGO_TARGET_TMPDIR"))?;
        let objects = Platform::openmp().compile(Platform::ours, folder.path(), files)?.join(" ");
        for (line, stock_lines) in TASKS {
            let (mut ours, mut stock) = (Cost::WORST, Cost::WORST);
            for _ in 0..ROUNDS {
                ours = ours.best_of(run(&format!("hetlink {line}").replace("OBJECTS", &objects), folder.path())?);
                stock = stock.best_of(stock_lines.iter().map(|line| run(line, folder.path())).sum::<Result<_>>()?);
            }
            let stock = if stock_lines.is_empty() { String::new() } else { format!("{:.2}", stock.seconds) };
            println!("| {files} | `{line}` | {:.2} | {stock} | {:.0} |", ours.seconds, ours.megabytes);
        }
    }
    Ok(())
}

fn run(line: &str, folder: &Path) -> Result<Cost> {
    let (tool, arguments) = line.split_once(' ').unwrap_or_default();
    let mut command = if tool == "hetlink" { hetlink() } else { llvm_tool(tool) };
    Cost::of(command.args(arguments.split(' ')).current_dir(folder).stdout(Stdio::null()))
}
