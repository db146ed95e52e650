//! Stock clang's floating-point results, when the commands of one build have different flags.

use std::process::Command;

use anyhow::Result;

use crate::project::{Project, assert_says, with_project};
use crate::support::{Run, copy_sources, tests_path};

const LTO: &str = "-flto -foffload-lto -fuse-ld=lld";
const THIN_LTO: &str = "-flto=thin -foffload-lto=thin -fuse-ld=lld";
const FUSING: &str = "-O3 -mfma -ffp-contract=fast";
const INPUTS: &str = "builds/inputs/rounding";

/// Builds a folder of `tests/` with these commands, by stock clang and through hetlink, and runs the original and a clone.
/// A command that starts with `plain` is stock clang's in both builds.
fn check_against_stock(folder: &str, commands: &[impl AsRef<str>]) -> Result<()> {
    let commands = Vec::from_iter(commands.iter().map(AsRef::as_ref));
    with_project(|project| {
        copy_sources(&tests_path(folder), &project.folder)?;
        let answers = |compiler: &dyn Fn(&Project, &str) -> Command| {
            for words in &commands {
                let plain = words.strip_prefix("plain ").map(|words| project.stock_openmp(words));
                plain.unwrap_or_else(|| compiler(project, words)).succeed()?;
            }
            let run = |variant| project.program("a.out").env("HETLINK_VARIANT", variant).succeed();
            ["0", "1"].into_iter().map(run).collect::<Result<Vec<_>>>()
        };
        let ours = answers(&|project, words| project.openmp(&format!("clang {words}")))?;
        assert_eq!(ours, answers(&Project::stock_openmp)?, "{commands:?}");
        Ok(())
    })
}

/// Compiles these of the three files with `flags`, and the others without, and links them with `flags`.
fn check_with_flags_for(files: &str, flags: &str) -> Result<()> {
    let others = Vec::from_iter(["main.c", "library.c", "data.c"].into_iter().filter(|file| !files.contains(file)));
    let commands = [
        format!("{flags} {FUSING} -c {files}"),
        format!("{FUSING} -c {}", others.join(" ")),
        format!("{} -O3 main.o library.o data.o -lm", flags.trim_start_matches("plain ")),
    ];
    check_against_stock(INPUTS, &commands)
}

#[test]
fn a_link_need_not_have_the_level_of_its_compiles() -> Result<()> {
    let case = "programs/openmp/passes/uncertain-rounding-at-the-link";
    check_against_stock(case, &["-O2 -mavx2 -mfma -c main.c", "main.o"])?;
    check_against_stock(case, &["-O3 -mavx2 -mfma -c main.c", "-O1 main.o"])?;
    check_against_stock(case, &[&format!("-O2 -mavx2 -mfma {LTO} -c main.c"), &format!("{LTO} main.o")])
}

#[test]
fn only_a_compile_can_ask_for_link_time_optimisation() -> Result<()> {
    let link = format!("-O2 {LTO} main.o library.o -lm");
    check_against_stock("programs/openmp/hazards/rounding-across-files", &["-O2 -c main.c library.c", &link])
}

#[test]
fn arithmetic_sees_no_constant_of_another_file() -> Result<()> {
    check_against_stock(INPUTS, &[format!("{FUSING} main.c library.c data.c -lm")])
}

#[test]
fn arithmetic_sees_every_constant_under_link_time_optimisation() -> Result<()> {
    check_against_stock(INPUTS, &[format!("{FUSING} {LTO} main.c library.c data.c -lm")])
}

#[test]
fn link_time_optimisation_reaches_only_the_files_that_ask_for_it() -> Result<()> {
    let choices = ["main.c", "library.c", "data.c", "main.c library.c", "main.c data.c", "library.c data.c"];
    choices.into_iter().try_for_each(|files| check_with_flags_for(files, LTO))
}

#[test]
fn bitcode_from_plain_clang_has_asked_for_link_time_optimisation() -> Result<()> {
    check_with_flags_for("library.c data.c", &format!("plain {LTO}"))
}

#[test]
fn a_constant_in_an_archive_is_another_files() -> Result<()> {
    let compiles = [format!("{FUSING} {LTO} -c main.c library.c"), format!("{FUSING} -c data.c")];
    let link = format!("{LTO} -O3 main.o library.o -L. -ldata -lm");
    with_project(|project| {
        copy_sources(&tests_path(INPUTS), &project.folder)?;
        let answer = |compiler: &str| {
            let script = format!("{compiler} $OPENMP {}", compiles.join(&format!(" && {compiler} $OPENMP ")));
            project
                .shell(&format!("{script} && llvm-ar rcs libdata.a data.o && {compiler} $OPENMP {link}"))?
                .succeed()?;
            project.program("a.out").succeed()
        };
        assert_eq!(answer("hetlink clang")?, answer("clang")?);
        Ok(())
    })
}

#[test]
fn thin_lto_is_left_to_clang() -> Result<()> {
    check_with_flags_for("library.c data.c", THIN_LTO)?;
    check_with_flags_for("main.c library.c", "-flto=thin -fuse-ld=lld")?;
    let commands = [format!("{FUSING} -c library.c"), format!("{FUSING} {THIN_LTO} main.c data.c library.o -lm")];
    check_against_stock(INPUTS, &commands)?;
    check_against_stock(INPUTS, &[format!("{FUSING} {THIN_LTO} main.c library.c data.c -lm")])?;
    with_project(|project| {
        let build = &mut project.openmp(&format!("--explain clang -O2 {THIN_LTO} main.c filter.c"));
        assert_says(&project.explanation(build)?, &["nothing is optimised", "ThinLTO"]);
        Ok(())
    })
}

#[test]
fn a_function_that_is_replaced_is_not_trusted() -> Result<()> {
    check_against_stock("builds/inputs/replaced", &["plain -O2 -c library.cpp", "-O2 main.cpp library.o -lstdc++"])
}
