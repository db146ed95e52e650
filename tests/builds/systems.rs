//! The program, with its kernel in a static library, under each build system and behind ccache.

use std::path::Path;
use std::process::Command;
use std::{env, fs};

use anyhow::Result;

use crate::project::{Project, assert_says, with_project};
use crate::support::{Run, hetlink, llvm_tool};

const FLAGS: &str = "-fopenmp -fopenmp-targets=x86_64-pc-linux-gnu";

/// Runs a shell command that finds `hetlink` and LLVM 22 on its path.
fn shell(project: &Project, line: &str) -> Result<String> {
    let (launcher, inherited) = (hetlink(), env::var_os("PATH").unwrap_or_default());
    let ours = [Path::new(launcher.get_program()).with_file_name(""), llvm_tool("")];
    let mut shell = Command::new("sh");
    shell.args(["-ec", line]).current_dir(&project.folder).env_remove("MAKEFLAGS");
    shell.env("PATH", env::join_paths(ours.into_iter().chain(env::split_paths(&inherited)))?);
    shell.env("HETLINK_CACHE_SIZE", "0").env("CCACHE_DIR", project.folder.join("ccache")).env("FLAGS", FLAGS).succeed()
}

#[test]
fn make_builds_with_hetlink_in_the_compilers_name() -> Result<()> {
    with_project(|project| {
        project.write("Makefile", "main: main.o libfilter.a\nlibfilter.a: filter.o\n\t$(AR) rcs $@ $^\n")?;
        shell(project, r#"make -j2 CC="hetlink clang" AR=llvm-ar CFLAGS="-O2 $FLAGS" LDFLAGS="$FLAGS""#)?;
        assert!(project.runs_a_clone("main")?);
        Ok(())
    })
}

#[test]
fn cmake_checks_the_compiler_and_builds_with_its_launcher_variables() -> Result<()> {
    with_project(|project| {
        project.write(
            "CMakeLists.txt",
            "cmake_minimum_required(VERSION 3.21)\nproject(filter C)
             include(CheckSymbolExists)
             check_symbol_exists(puts stdio.h HAS_PUTS)
             check_symbol_exists(no_such_function stdio.h HAS_OTHER)
             if(NOT HAS_PUTS OR HAS_OTHER)\nmessage(FATAL_ERROR \"a check went wrong\")\nendif()
             add_library(filter STATIC filter.c)\nadd_executable(main main.c)\ntarget_link_libraries(main filter)\n",
        )?;
        shell(
            project,
            r#"export CMAKE_C_COMPILER_LAUNCHER=hetlink CMAKE_C_LINKER_LAUNCHER=hetlink
               cmake -B build -G Ninja -DCMAKE_BUILD_TYPE=Release -DCMAKE_C_COMPILER=clang -DCMAKE_C_FLAGS="$FLAGS"
               cmake --build build"#,
        )?;
        assert!(project.runs_a_clone("build/main")?);
        Ok(())
    })
}

#[test]
fn meson_builds_with_hetlink_in_the_compilers_name() -> Result<()> {
    with_project(|project| {
        project.write(
            "meson.build",
            "project('filter', 'c')\nassert(meson.get_compiler('c').has_function('puts'))
             executable('main', 'main.c', link_with: static_library('filter', 'filter.c'))\n",
        )?;
        shell(
            project,
            r#"CC="hetlink clang" CC_LD=lld CFLAGS="$FLAGS" LDFLAGS="$FLAGS" meson setup --buildtype=release build
               meson compile -C build"#,
        )?;
        assert!(project.runs_a_clone("build/main")?);
        Ok(())
    })
}

#[test]
fn ccache_keeps_our_objects_apart_from_stock_ones() -> Result<()> {
    with_project(|project| {
        let compile = "hetlink ccache clang -O2 $FLAGS -c filter.c";
        shell(project, &format!("touch -d yesterday filter.c; ccache clang -O2 $FLAGS -c filter.c; {compile}"))?;
        fs::remove_file(project.folder.join("filter.o"))?;
        assert_says(
            &shell(project, &format!("{compile}; ccache --print-stats"))?,
            &["cache_miss\t2", "direct_cache_hit\t1"],
        );
        shell(project, "hetlink ccache clang -O2 $FLAGS main.c filter.o")?;
        assert!(project.runs_a_clone("a.out")?);
        Ok(())
    })
}
