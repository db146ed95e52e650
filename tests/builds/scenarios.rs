//! Kinds of link that users of the stock tools have reported as failing.

use std::fs::{self, File};
use std::process::Command;

use anyhow::Result;

use crate::project::{Project, assert_says, with_project};
use crate::support::{Run, cuda_path, llvm_tool};

/// Compiles the two-file program, links it in each of these ways, and checks that it was optimised and is right.
fn check_links(prepare: impl Fn(&Project) -> Result<()>, links: &[&str]) -> Result<()> {
    with_project(|project| {
        project.openmp("clang -O2 -c main.c filter.c").succeed()?;
        prepare(project)?;
        for inputs in links {
            project.openmp(&format!("clang -O2 {inputs}")).succeed()?;
            assert!(project.runs_a_clone("a.out")?, "{inputs}");
        }
        Ok(())
    })
}

fn tool(project: &Project, name: &str, words: &str) -> Result<String> {
    Command::new(llvm_tool(name)).current_dir(&project.folder).args(words.split_whitespace()).succeed()
}

fn archive(project: &Project, words: &str) -> Result<()> {
    tool(project, "llvm-ar", words).map(drop)
}

/// Compiles `other.c` into an archive, links `program.c` with it, and returns what the program prints.
fn answer_with_archive(project: &Project, other: &str, program: &str) -> Result<String> {
    project.write("other.c", other)?;
    project.write("program.c", program)?;
    project.openmp("clang -O2 -c other.c").succeed()?;
    archive(project, "rcs libother.a other.o")?;
    project.openmp("clang -O2 -include stdio.h program.c libother.a").succeed()?;
    project.program("a.out").succeed()
}

/// The files of a program's device images.
fn images(project: &Project, program: &str) -> Result<Vec<String>> {
    let folder = format!("{program}.images");
    project.hetlink(&format!("extract {program} -o {folder}")).succeed()?;
    project
        .folder
        .join(&folder)
        .read_dir()?
        .map(|file| Ok(format!("{folder}/{}", file?.file_name().display())))
        .collect()
}

#[test]
fn every_object_may_be_in_an_archive() -> Result<()> {
    check_links(|project| archive(project, "rcs all.a main.o filter.o"), &["all.a"])
}

#[test]
fn an_archive_may_be_named_twice_or_early_or_whole() -> Result<()> {
    let links = ["main.o lib.a lib.a", "lib.a main.o", "main.o -Wl,--whole-archive lib.a -Wl,--no-whole-archive"];
    check_links(|project| archive(project, "rcs lib.a filter.o"), &links)
}

#[test]
fn an_archive_may_be_thin_or_have_many_long_names() -> Result<()> {
    let prepare = |project: &Project| {
        project.write("empty.c", "")?;
        project.openmp("clang -O2 -c empty.c").succeed()?;
        let names: Vec<_> = (0..511).map(|number| format!("a_member_with_a_rather_long_name_{number}.o")).collect();
        names.iter().try_for_each(|name| fs::hard_link(project.folder.join("empty.o"), project.folder.join(name)))?;
        archive(project, &format!("rcs many.a {} filter.o", names.join(" ")))?;
        archive(project, "rcsT thin.a filter.o")
    };
    check_links(prepare, &["main.o thin.a", "main.o many.a"])
}

#[test]
fn lld_may_collect_unused_sections() -> Result<()> {
    check_links(|_| Ok(()), &["-fuse-ld=lld -Wl,--gc-sections main.o filter.o"])
}

#[test]
fn an_object_may_come_from_a_partial_link() -> Result<()> {
    check_links(|project| project.openmp("clang -O2 -r filter.o -o part.o").succeed().map(drop), &["main.o part.o"])
}

#[test]
fn an_object_may_come_from_gcc() -> Result<()> {
    let gcc =
        |project: &Project| Command::new("gcc").current_dir(&project.folder).args(["-O2", "-c", "main.c"]).succeed();
    check_links(|project| gcc(project).map(drop), &["main.o filter.o"])
}

#[test]
fn temporary_files_may_be_saved() -> Result<()> {
    check_links(|_| Ok(()), &["-save-temps main.c filter.c", "-save-temps main.o filter.o"])
}

#[test]
fn a_source_may_be_standard_input() -> Result<()> {
    let compile = |project: &Project| {
        let source = File::open(project.folder.join("filter.c"))?;
        assert!(project.openmp("clang -O2 -x c -c - -o piped.o").stdin(source).status()?.success());
        Ok(())
    };
    check_links(compile, &["main.o piped.o"])
}

#[test]
fn a_kernel_reads_a_device_global_that_an_archive_updates() -> Result<()> {
    let other = "int level = 1;\n#pragma omp declare target(level)
        void set(int value) { level = value;\n#pragma omp target update to(level)\n}
        int get(void) { int seen;\n#pragma omp target map(from: seen)\nseen = level;\nreturn seen; }";
    let program =
        "void set(int); int get(void); int main(void) { int old = get(); set(7); printf(\"%d %d\", old, get()); }";
    with_project(|project| {
        assert_eq!(answer_with_archive(project, other, program)?, "1 7");
        Ok(())
    })
}

#[test]
fn each_file_runs_its_own_static_functions() -> Result<()> {
    let file = |number, rest| {
        format!(
            "[[gnu::noinline]] static int value(void) {{ return {number}; }}
             static int launch(void) {{ int seen;\n#pragma omp target map(from: seen)\nseen = value();\nreturn seen; }} {rest}"
        )
    };
    with_project(|project| {
        let other = file(1, "int other(void) { return launch(); }");
        let program = file(2, "int other(void); int main(void) { printf(\"%d %d\", other(), launch()); }");
        assert_eq!(answer_with_archive(project, &other, &program)?, "1 2");
        Ok(())
    })
}

#[test]
fn a_device_variable_that_is_optimised_away_leaves_no_stray_entry() -> Result<()> {
    let other = "static int unused = 3, folded = 4;\n#pragma omp declare target(unused, folded)
        int get(void) { int seen;\n#pragma omp target map(from: seen)\nseen = folded;\nreturn seen; }";
    with_project(|project| {
        assert_eq!(
            answer_with_archive(project, other, "int get(void); int main(void) { printf(\"%d\", get()); }")?,
            "4"
        );
        Ok(())
    })
}

#[test]
fn a_template_in_a_header_gives_one_kernel() -> Result<()> {
    with_project(|project| {
        project
            .write("twice.h", "template <class T> T twice(T x) {\n#pragma omp target map(x)\nx *= 2;\nreturn x; }")?;
        project.write("one.cpp", "int one() { return twice(1); }")?;
        project.write("two.cpp", "int one(); int main() { return twice(2) + one() != 6; }")?;
        let text =
            project.explanation(&mut project.openmp("--explain clang++ -O2 -include twice.h one.cpp two.cpp"))?;
        assert_eq!(text.matches("(target region)").count(), 1, "{text}");
        project.program("a.out").succeed().map(drop)
    })
}

#[test]
fn an_unrelated_kernel_leaves_the_others_code_alone() -> Result<()> {
    with_project(|project| {
        project.write(
            "extra.c",
            "int extra;\n[[gnu::used]] void more(void) {\n#pragma omp target map(extra)\nextra++;\n}",
        )?;
        let instructions = |name: &str, extra: &str| {
            project.openmp(&format!("clang -O2 {extra} main.c filter.c -o {name}")).succeed()?;
            let code = tool(project, "llvm-objdump", &format!("-d --no-show-raw-insn {}", images(project, name)?[0]))?;
            let functions = code
                .split("\n\n")
                .filter(|function| function.lines().next().is_some_and(|name| name.contains("_filter_")));
            let lines = functions.flat_map(|function| function.lines().skip(1));
            let mnemonics = lines.filter_map(|line| line.split('\t').nth(1)).filter(|&mnemonic| mnemonic != "int3");
            anyhow::Ok(mnemonics.map(str::to_owned).collect::<Vec<_>>())
        };
        let alone = instructions("alone", "")?;
        assert!(alone.len() > 20 && alone == instructions("beside", "extra.c")?);
        Ok(())
    })
}

#[test]
fn a_kernel_that_no_device_has_fails_the_link() -> Result<()> {
    with_project(|project| {
        project.openmp("clang -O2 -flto --offload-host-only -c filter.c").succeed()?;
        let text = project.complaint(&mut project.openmp("clang -O2 main.c filter.o"), 1)?;
        assert_says(&text, &["hetlink: error: the host launches the kernel", "_filter_l2`, which no device has"]);
        assert!(!project.has("a.out"));
        Ok(())
    })
}

#[test]
fn a_library_for_any_xnack_joins_the_programs_device() -> Result<()> {
    with_project(|project| {
        let build = |words: &str| {
            project.hetlink(&format!("--explain clang -O2 -fopenmp -fopenmp-extensions --no-offloadlib -w {words}"))
        };
        project.write("other.c", "int seven(void) { return 7; }\n#pragma omp declare target(seven)")?;
        project.write(
            "program.c",
            "int seven(void);\n#pragma omp declare target(seven)\nint main(void) { int seen;
             #pragma omp target teams ompx_bare num_teams(1) thread_limit(1) map(from: seen)\nseen = seven();\nreturn seen; }",
        )?;
        build("--offload-arch=gfx90a -c other.c").succeed()?;
        archive(project, "rcs libother.a other.o")?;
        let text = project.explanation(&mut build("--offload-arch=gfx90a:xnack+ program.c libother.a -lomptarget"))?;
        assert_says(&text, &["program.c:4: main (target region)"]);
        assert_eq!(images(project, "a.out")?.len(), 1);
        Ok(())
    })
}

#[test]
fn libdevice_joins_the_nvidia_device() -> Result<()> {
    with_project(|project| {
        project.write(
            "program.c",
            "float __nv_sinf(float);\n#pragma omp declare target(__nv_sinf)\nint main(int count, char **words) { float x = count;
             #pragma omp target teams ompx_bare num_teams(1) thread_limit(1) map(x)\n{
             #ifdef __NVPTX__\nx = __nv_sinf(x);\n#endif\n}\nreturn x; }",
        )?;
        let mut build = project.hetlink(
            "--explain clang -O2 -fopenmp -fopenmp-extensions --no-offloadlib -w --offload-arch=sm_90 program.c -lomptarget",
        );
        build.arg(format!("--cuda-path={}", cuda_path()?.display()));
        let text = project
            .explanation(build.arg("-Xoffload-linker").arg(cuda_path()?.join("nvvm/libdevice/libdevice.10.bc")))?;
        assert_says(&text, &["program.c:4: main (target region)"]);
        assert_eq!(images(project, "a.out")?.len(), 1);
        Ok(())
    })
}
