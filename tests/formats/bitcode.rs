//! Heterogeneous bitcode, as the stock tools and later releases see it.

use crate::workspace::*;

fn with_bitcode() -> Workspace {
    let folder = Workspace::with(&["everything.ll"]);
    folder.run("hetlink convert everything.ll -o all.bc");
    folder
}

/// These files were written by the first release. Never write them again.
#[test]
fn version_1_files_still_open() {
    let folder = Workspace::with(&["version-1/stored.ll", "version-1/stored.bc"]);
    let text = folder.run("hetlink convert version-1/stored.ll -o -");
    assert_eq!(folder.run("hetlink convert version-1/stored.bc -o -"), text);
    assert_contains(&text, &["@limit = device 1 internal global i32 9", "define device 31 internal void @step("]);
    assert_eq!(
        folder.triples("version-1/stored.bc"),
        ["x86_64-pc-linux-gnu", "nvptx64-nvidia-cuda", "amdgcn-amd-amdhsa"]
    );
}

#[test]
fn stock_tools_open_each_part() {
    let folder = with_bitcode();
    folder.run("llvm-bcanalyzer all.bc");
    folder.run("llvm-dis all.bc -o all.ll");
    assert_contains(
        &folder.text("all.ll.2"),
        &["amdgcn-amd-amdhsa", "\"hetlink.device\", i32 31", "\"hetlink.version\", i32 1"],
    );
    folder.run("llvm-modextract -n 1 all.bc -o one.bc");
    assert_contains(&folder.run("llvm-dis one.bc -o -"), &["nvptx64-nvidia-cuda", "define internal void @step"]);
    assert_lacks(&folder.run("hetlink convert one.bc -o -"), "hetlink.");
}

#[test]
fn lld_refuses_it() {
    let folder = Workspace::with(&[]);
    folder.write("one.c", "int one(void) { return 1; }");
    folder.write("two.c", "int two(void) { return 2; }");
    folder.run(&format!("clang {X86} -c -emit-llvm one.c"));
    folder.run(&format!("clang {NVPTX} -c -emit-llvm two.c"));
    folder.run("hetlink link one.bc two.bc -o both.bc");
    folder.run("ld.lld -shared one.bc -o /dev/null");
    assert_contains(&folder.refuse("ld.lld -shared both.bc -o /dev/null"), &["hetlink.device", "conflicting values"]);
}

#[test]
fn a_later_version_is_refused_by_number() {
    let folder = with_bitcode();
    folder.run("llvm-dis all.bc -o all.ll");
    folder
        .write("later.ll", folder.text("all.ll.0").replace("\"hetlink.version\", i32 1", "\"hetlink.version\", i32 2"));
    folder.run("llvm-as later.ll");
    assert_contains(&folder.refuse("hetlink verify later.bc"), &["later.bc", "format version 2"]);
}

#[test]
fn an_apple_hosts_wrapper_is_understood() {
    let module = parse(&TWO_TARGETS.replace("x86_64-pc-linux-gnu", "arm64-apple-macosx14.0.0"));
    let folder = Workspace::with(&[]);
    folder.write("both.bc", module.to_bitcode());
    folder.write("host.bc", module.host.to_bitcode());
    assert_eq!(folder.triples("both.bc"), ["arm64-apple-macosx14.0.0", "nvptx64-nvidia-cuda"]);
    assert_eq!(folder.triples("host.bc"), ["arm64-apple-macosx14.0.0"]);
}

#[test]
fn split_drops_the_flags_and_the_bundles() {
    let folder = with_bitcode();
    folder.run("hetlink split all.bc -S -o parts");
    for part in ["0", "1", "31"] {
        let text = folder.run(&format!("opt -S parts/{part}.ll"));
        assert_lacks(&text, "hetlink.");
        assert_lacks(&text, "[target]");
    }
    folder.run("llc parts/0.ll -o /dev/null");
}
