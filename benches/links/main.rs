//! Times the link of a generated project against stock full LTO: clean, and after editing one file.

mod gpus;
#[path = "../support/mod.rs"]
mod support;

use std::{env, fs};

use anyhow::{Context, Result};
use clap::{Parser, ValueEnum};

use support::cost::Cost;
use support::generated::KERNELS_IN_A_FILE;
use support::project::Platform;

/// Times links beside stock clang's
#[derive(Parser)]
struct Options {
    /// The sizes to measure: files, of eight kernels each
    #[arg(default_values_t = [1, 20])]
    files: Vec<usize>,
    /// CUDA needs CUDA_PATH
    #[arg(long, value_delimiter = ',', default_value = "openmp")]
    languages: Vec<Language>,
    /// How many times each link runs. The best time counts
    #[arg(long, default_value_t = 3)]
    rounds: usize,
    /// Passed by cargo
    #[arg(long, hide = true)]
    bench: bool,
}

#[derive(Clone, Copy, ValueEnum)]
enum Language {
    Openmp,
    Cuda,
    Hip,
}

fn main() -> Result<()> {
    let options = Options::parse();
    println!("| Language | Kernels | Link | Wall, s | Against stock | Processor, s | Largest process, MB |");
    println!("|---|---|---|---|---|---|---|");
    for language in options.languages {
        let platform = match language {
            Language::Openmp => Platform::openmp(),
            Language::Cuda => gpus::cuda(&env::var("CUDA_PATH").context("CUDA_PATH is not set")?),
            Language::Hip => gpus::hip(),
        };
        for &files in &options.files {
            let costs = time_links(&platform, files, options.rounds)?;
            for (link, cost) in ["stock", "clean", "one file edited"].iter().zip(costs) {
                let (Cost { seconds, processor_seconds, megabytes }, kernels) = (cost, files * KERNELS_IN_A_FILE);
                let (name, ratio) = (platform.name, seconds / costs[0].seconds);
                println!(
                    "| {name} | {kernels} | {link} | {seconds:.2} | {ratio:.2} | {processor_seconds:.2} | {megabytes:.0} |"
                );
            }
        }
    }
    Ok(())
}

fn time_links(platform: &Platform, files: usize, rounds: usize) -> Result<[Cost; 3]> {
    let folders = (tempfile::tempdir()?, tempfile::tempdir()?);
    let (for_stock, for_us) = (folders.0.path(), folders.1.path());
    let stock_objects = platform.compile(Platform::stock, for_stock, files)?;
    let objects = platform.compile(Platform::ours, for_us, files)?;
    let mut best = [Cost::WORST; 3];
    for round in 1..=rounds {
        best[0] = best[0].best_of(Cost::of(platform.stock(for_stock).args(&stock_objects))?);
        best[1] = best[1].best_of(Cost::of(platform.ours(for_us).args(&objects))?);
        Cost::of(platform.ours(for_us).arg("-c").arg(platform.language.write_file(for_us, 0, round)?))?;
        best[2] = best[2].best_of(Cost::of(platform.ours(for_us).args(&objects))?);
        fs::remove_dir_all(for_us.join("hetlink")).ok();
    }
    Ok(best)
}
