//! What build systems ask of a compiler, beyond the manual's examples, which the `docs` tests run.

use anyhow::Result;

use crate::project::{assert_says, with_project};
use crate::support::{Run, checkout_path, copy_sources};

#[test]
fn cmake_gets_true_answers_to_its_checks() -> Result<()> {
    with_project(|project| {
        let checks = "include(CheckSymbolExists)
             check_symbol_exists(puts stdio.h HAS_PUTS)
             check_symbol_exists(no_such_function stdio.h HAS_OTHER)
             if(NOT HAS_PUTS OR HAS_OTHER)\nmessage(FATAL_ERROR \"a check went wrong\")\nendif()\n";
        project.write("CMakeLists.txt", project.read("CMakeLists.txt")? + checks)?;
        let build = r#"export CMAKE_C_COMPILER_LAUNCHER="hetlink;ccache" CMAKE_C_LINKER_LAUNCHER=hetlink
            CC=clang CFLAGS=$OPENMP cmake -B build -G Ninja -DCMAKE_BUILD_TYPE=Release
            cmake --build build"#;
        project.shell(build)?.succeed()?;
        assert!(project.runs_a_clone("build/main")?);
        Ok(())
    })
}

#[test]
fn meson_gets_true_answers_to_its_checks() -> Result<()> {
    with_project(|project| {
        let checks = "c = meson.get_compiler('c')\nassert(c.has_function('puts') and not c.has_function('no_such'))\n";
        project.write("meson.build", project.read("meson.build")? + checks)?;
        let build = r#"export CC="hetlink ccache clang" CC_LD=lld CFLAGS=$OPENMP LDFLAGS=$OPENMP
            meson setup --buildtype=release build
            meson compile -C build"#;
        project.shell(build)?.succeed()?;
        assert!(project.runs_a_clone("build/main")?);
        Ok(())
    })
}

#[test]
fn cmake_builds_cuda_with_a_device_link_and_follows_its_headers() -> Result<()> {
    with_project(|project| {
        copy_sources(&checkout_path("examples/gpu"), &project.folder)?;
        let build = r#"export CMAKE_CUDA_COMPILER_LAUNCHER="hetlink;ccache" CUDACXX=clang++ CUDAFLAGS=$CUDA CUDAARCHS=90
            cmake -B build -G Ninja -DCMAKE_BUILD_TYPE=Release -DDEVICE_LINK=ON
            cmake --build build"#;
        project.shell(build)?.succeed()?;
        assert_says(&project.read("build/main")?, &["_Z15sum_rows_kernelPfPKfi_hetlink"]);

        assert_says(&project.shell("cmake --build build")?.succeed()?, &["no work to do"]);
        let rebuild = "ccache --zero-stats; touch sums.h; cmake --build build; ccache --print-stats";
        assert_says(&project.shell(rebuild)?.succeed()?, &["main.cu.o", "sums.cu.o", "\ncache_miss\t0"]);
        Ok(())
    })
}
