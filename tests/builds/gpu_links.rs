//! Links of relocatable CUDA and HIP, whose kernels are compiled in pieces. They are inspected, not run.

use std::collections::BTreeMap;
use std::fs;
use std::process::Command;

use anyhow::{Context, Result};
use object::{Object, ObjectSection, ObjectSymbol, SymbolSection};

use crate::large_links::compiled;
use crate::project::{Project, with_project};
use crate::support::{Run, cuda_path, llvm_tool};

/// Every kernel of `kernels.cu` has this in its name.
const KERNEL: &str = "ILi";

struct Vendor {
    language: &'static str,
    flags: Vec<String>,
    /// An option of the device's linker that hetlink does not know, and so leaves the work to that linker.
    unknown_option: &'static str,
    /// Writes a program's image to a file with `image_marker` in its name.
    extract: fn() -> Result<Command>,
    image_marker: &'static str,
}

#[test]
fn cuda_kernels_are_the_same_in_pieces() -> Result<()> {
    check(&Vendor {
        language: "cuda",
        flags: vec!["--offload-arch=sm_90".into(), format!("--cuda-path={}", cuda_path()?.display())],
        unknown_option: "--plugin-opt=jobs=1",
        extract: || {
            let mut command = Command::new(cuda_path()?.join("bin/cuobjdump"));
            command.args(["-xelf", "all"]);
            Ok(command)
        },
        image_marker: ".cubin",
    })
}

#[test]
fn hip_kernels_are_the_same_in_pieces() -> Result<()> {
    check(&Vendor {
        language: "hip",
        flags: ["--offload-arch=gfx90a", "--offload-new-driver", "-nogpulib"].map(String::from).into(),
        unknown_option: "--threads=1",
        extract: || {
            let mut command = Command::new(llvm_tool("llvm-objdump"));
            command.arg("--offloading");
            Ok(command)
        },
        image_marker: "amdhsa",
    })
}

fn check(vendor: &Vendor) -> Result<()> {
    with_project(|project| {
        let run = |words: &str, megabytes: &str| {
            let mut command = project.hetlink(&format!("--time clang++ -O3 -fgpu-rdc -nogpuinc -w {words}"));
            command.env("XDG_CACHE_HOME", project.folder.join("cache")).env("HETLINK_CACHE_SIZE", megabytes);
            project.explanation(command.args(&vendor.flags))
        };
        let compile = |file: usize, divisor: usize| {
            let source = format!("#define FILE {file}\n#define DIVISOR {divisor}\n#include \"kernels.cu\"\n");
            project.write(&format!("{file}.cu"), source)?;
            run(&format!("-c -x {} {file}.cu", vendor.language), "0")
        };
        let link = |output: &str, megabytes| {
            run(&format!("0.o 1.o -Wl,--unresolved-symbols=ignore-all -o {output}"), megabytes)
        };
        compile(0, 7)?;
        compile(1, 7)?;
        let host_pieces = compiled(&link(&format!("whole -Xoffload-linker {}", vendor.unknown_option), "0")?);
        assert_eq!(compiled(&link("cold", "1")?), host_pieces + 3, "one for each file, and the rest");
        assert_eq!(compiled(&link("warm", "1")?), 0);
        assert!(fs::read(project.folder.join("cold"))? == fs::read(project.folder.join("warm"))?);

        let whole = describe_kernels(project, vendor, "whole")?;
        assert!(whole.keys().any(|name| name.contains("_hetlink")), "{whole:?}");
        assert_eq!(describe_kernels(project, vendor, "warm")?, whole);

        compile(0, 9)?;
        assert_eq!(compiled(&link("edited", "1")?), 2, "one for the host, and one for the device");
        Ok(())
    })
}

/// The size of each kernel's code and shared memory, and on AMD GPUs its descriptor and counts of registers.
fn describe_kernels(project: &Project, vendor: &Vendor, program: &str) -> Result<BTreeMap<String, Vec<u8>>> {
    (vendor.extract)()?.arg(program).current_dir(&project.folder).succeed()?;
    let is_image = |name: &String| name.contains(program) && name.contains(vendor.image_marker);
    let mut names = project.folder.read_dir()?.flatten().filter_map(|file| file.file_name().into_string().ok());
    let bytes = fs::read(project.folder.join(names.find(is_image).context("no image was extracted")?))?;
    let image = object::File::parse(&*bytes)?;

    let mut facts = BTreeMap::new();
    for section in image.sections().filter(|section| section.name().is_ok_and(|name| name.contains(KERNEL))) {
        facts.insert(section.name()?.to_owned(), section.size().to_le_bytes().into());
    }
    for symbol in image.symbols().filter(|symbol| symbol.name().is_ok_and(|name| name.contains(KERNEL))) {
        let fact = match symbol.section() {
            SymbolSection::Section(index) if symbol.name()?.ends_with(".kd") => {
                let section = image.section_by_index(index)?;
                let descriptor = section.data_range(symbol.address(), symbol.size())?.context("no descriptor")?;
                // What is left out is the distance to the code.
                [&descriptor[..16], &descriptor[24..]].concat()
            }
            SymbolSection::Absolute => symbol.address().to_le_bytes().into(),
            _ => symbol.size().to_le_bytes().into(),
        };
        facts.insert(format!("symbol {}", symbol.name()?), fact);
    }
    Ok(facts)
}
