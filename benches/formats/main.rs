//! Times `link`, `convert` and `verify` beside the stock tools, which are run on each target in turn.

mod corpus;
#[path = "../support/mod.rs"]
mod support;

use std::path::Path;

use anyhow::Result;
use clap::Parser;

use corpus::{Corpus, TARGETS};
use support::cost::Cost;
use support::{hetlink, llvm_tool};

/// Times hetlink's subcommands beside llvm-link, llvm-as, llvm-dis and opt
#[derive(Parser)]
struct Options {
    /// The sizes to measure: megabytes of IR text, over three targets
    #[arg(default_values_t = [50, 500])]
    megabytes: Vec<usize>,
    /// How many times each side runs. The best time counts
    #[arg(long, default_value_t = 5, value_parser = clap::value_parser!(u32).range(1..))]
    rounds: u32,
    /// Compile the IR without -g
    #[arg(long)]
    no_debug_info: bool,
    /// Passed by cargo
    #[arg(long, hide = true)]
    bench: bool,
}

/// One job, as hetlink does it and as the stock tools do it for one target.
struct Task {
    name: &'static str,
    ours: Vec<String>,
    stock_tool: &'static str,
    stock: Vec<Vec<String>>,
}

fn main() -> Result<()> {
    let options = Options::parse();
    println!("| Text | Task | hetlink | Stock | Ratio | Processor time | Stock | Memory | Stock, summed | Ratio |");
    println!("|---|---|---|---|---|---|---|---|---|---|");
    for &megabytes in &options.megabytes {
        let folder = tempfile::tempdir_in(env!("CARGO_TARGET_TMPDIR"))?;
        let corpus = Corpus::make(folder.path(), megabytes, !options.no_debug_info)?;
        for task in tasks(&corpus) {
            let (ours, stock) = compare(&task, folder.path(), options.rounds)?;
            println!(
                "| {} MB | {} | {:.2} s | {:.2} s | {:.2} | {:.2} s | {:.2} s | {:.0} MB | {:.0} MB | {:.2} |",
                corpus.text_bytes / 1_000_000,
                task.name,
                ours.seconds,
                stock.seconds,
                ours.seconds / stock.seconds,
                ours.processor_seconds,
                stock.processor_seconds,
                ours.megabytes,
                stock.megabytes,
                ours.megabytes / stock.megabytes,
            );
        }
    }
    Ok(())
}

/// Each task reads what an earlier one wrote.
fn tasks(corpus: &Corpus) -> Vec<Task> {
    let words = |line: &str| line.split(' ').map(str::to_owned).collect::<Vec<_>>();
    let task = |name, ours: &str, stock_tool, stock: &dyn Fn(&str) -> String| Task {
        name,
        ours: words(ours),
        stock_tool,
        stock: TARGETS.iter().map(|target| words(&stock(target.name))).collect(),
    };
    let link = |name, extension| {
        let all = TARGETS.map(|target| corpus.units(target.name, extension)).join(" ");
        let stock = |target: &str| format!("{} -o {target}.bc", corpus.units(target, extension));
        task(name, &format!("link {all} -o all.bc"), "llvm-link", &stock)
    };
    let verify = "-disable-output -disable-verify -passes=verify";
    vec![
        link("link text", "ll"),
        link("link bitcode", "bc"),
        task("convert to text", "convert all.bc -o all.ll", "llvm-dis", &|it| format!("{it}.bc -o {it}.ll")),
        task("convert to bitcode", "convert all.ll -o all.bc", "llvm-as", &|it| format!("{it}.ll -o {it}.bc")),
        task("verify text", "verify all.ll", "llvm-as", &|it| format!("-disable-output {it}.ll")),
        task("verify bitcode", "verify all.bc", "opt", &|it| format!("{verify} {it}.bc")),
    ]
}

/// The sides take turns, so that a busy machine slows them alike.
fn compare(task: &Task, folder: &Path, rounds: u32) -> Result<(Cost, Cost)> {
    let (mut ours, mut stock) = (Cost::WORST, Cost::WORST);
    for _ in 0..rounds {
        ours = ours.best_of(Cost::of(hetlink().args(&task.ours).current_dir(folder))?);
        let runs = task.stock.iter().map(|words| Cost::of(llvm_tool(task.stock_tool).args(words).current_dir(folder)));
        stock = stock.best_of(runs.sum::<Result<_>>()?);
    }
    Ok((ours, stock))
}
