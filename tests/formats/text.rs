//! Reading and printing heterogeneous text.

use hetlink::module::{DeviceId, HeterogeneousModule};

use crate::workspace::*;

fn everything() -> String {
    String::from_utf8(input("everything.ll")).unwrap()
}

fn part_text(module: &HeterogeneousModule, device: u64) -> String {
    module.part(DeviceId::new(device).unwrap()).unwrap().to_text()
}

#[test]
fn each_device_gets_its_own_entities_and_the_shared_ones_that_it_uses() {
    let module = parse(&everything());
    let [host, nvptx, amdgpu] = [0, 1, 31].map(|device| part_text(&module, device));
    assert_contains(&host, &["@limit = global i32 8", "# for the host", "\"shared\"=\"yes\"", "\"wchar_size\", i32 4"]);
    assert_contains(&nvptx, &["@limit = internal global i32 9", "// for device 1", "$inline = comdat any"]);
    assert_contains(
        &nvptx,
        &["%pair = type", "@llvm.fabs.f32", "\"shared\"=\"yes\"", "!DILocation(line: 4, column: 9"],
    );
    assert_contains(&amdgpu, &["%pair = type", "-A5-G1", "\"wchar_size\", i32 2"]);
    for device_only in ["device_only", "fabs", "DICompileUnit", "comdat"] {
        assert_lacks(&host, device_only);
    }
}

#[test]
fn markers_are_printed_before_the_linkage() {
    assert_contains(
        &parse(&everything()).to_text(),
        &[
            "\n@limit = global i32 8\n",
            "\n@limit = device 1 internal global i32 9\n",
            "\n@cap = device 1 alias i32, ptr @limit\n",
            "\n@chosen = device 1 ifunc void (), ptr @choose\n",
            "\n@\"a = b\" = device 31 weak addrspace(1) global i32 0\n",
            "\ndeclare device 1 extern_weak void @trace()\n",
            "\ndefine device 31 internal void @step(",
            "\ndevice 31 triple = \"amdgcn-amd-amdhsa\"\n",
            "\ndevice 1 module asm \"// for device 1\"\n",
        ],
    );
}

#[test]
fn a_name_that_only_another_device_has_becomes_a_reference() {
    let text =
        format!("{TWO_TARGETS}@table = global ptr addrspace(1) @far\n@far = device 1 addrspace(1) global i64 1\n");
    let host = parse(&text).host.to_text();
    assert_contains(&host, &["global ptr addrspace(1) @\"[target][1]far\"", "far\" = external addrspace(1) global"]);
}

#[test]
fn an_alias_to_another_device_survives_both_formats() {
    let lines = "@x = global i32 1\n@a = device 1 alias i32, ptr @x\n\
                 define ptr @r() { ret ptr null }\n@i = device 1 ifunc void (), ptr @r\n";
    let module = parse(&format!("{TWO_TARGETS}{lines}"));
    let text = HeterogeneousModule::read("test.bc", &module.to_bitcode()).unwrap().to_text();
    assert_contains(&text, &["alias i32, ptr @\"[target][0]x\"", "ifunc void (), ptr @\"[target][0]r\""]);
    assert_eq!(parse(&text).to_text(), text);
}

#[test]
fn mangled_names_mean_the_same_as_markers() {
    let mangled = r#"
        target 0 triple = "x86_64-pc-linux-gnu"
        target 1 triple = "nvptx64-nvidia-cuda"
        target 1 datalayout = "e-i64:64"
        $"[target][1]k" = comdat any
        @"[target][0]table" = global ptr @"[target][1]k"
        @llvm.used = appending global [1 x ptr] [ptr @"[target][1]k"], section "llvm.metadata"
        define void @"[target][1]k"() comdat {
          call void @"[target][1]helper"()
          call void @llvm.trap()
          ret void
        }
        declare void @"[target][1]helper"()
        declare void @llvm.trap()
        !nvvm.annotations = !{!0}
        !0 = !{ptr @"[target][1]k", !"mine", i32 1}"#;
    let marked = r#"
        target triple = "x86_64-pc-linux-gnu"
        device 1 triple = "nvptx64-nvidia-cuda"
        device 1 datalayout = "e-i64:64"
        device 1 $k = comdat any
        @table = global ptr @k
        @llvm.used = device 1 appending global [1 x ptr] [ptr @k], section "llvm.metadata"
        define device 1 void @k() comdat {
          call void @helper()
          call void @llvm.trap()
          ret void
        }
        declare device 1 void @helper()
        declare device 1 void @llvm.trap()
        device 1 !nvvm.annotations = !{!0}
        !0 = !{ptr @k, !"mine", i32 1}"#;
    assert_eq!(parse(mangled).to_text(), parse(marked).to_text());
}

#[test]
fn predecessors_are_printed_in_one_order() {
    let function = "define void @f(i1 %c) {\na: br i1 %c, label %b, label %end\nb: br label %end\nend: ret void\n";
    for order in ["", "uselistorder label %end, { 1, 0 }"] {
        assert_contains(&parse(&format!("{TWO_TARGETS}{function}{order}\n}}")).to_text(), &["; preds = %a, %b\n"]);
    }
}

#[test]
fn an_ordinary_module_prints_as_llvm_dis_prints_it() {
    let folder = Workspace::with(&["scale.c"]);
    folder.run("clang -g -O1 -fopenmp -c -emit-llvm scale.c");
    assert_eq!(folder.run("hetlink convert scale.bc -o -"), folder.run("llvm-dis scale.bc -o -"));
}

#[test]
fn files_read_alike_however_they_were_saved() {
    let (folder, text) = (Workspace::with(&["everything.ll"]), everything());
    let expected = folder.run("hetlink convert everything.ll -o -");
    let utf_16: Vec<_> = format!("\u{FEFF}{text}").encode_utf16().flat_map(u16::to_le_bytes).collect();
    let latin_1_comment = [b"; d\xE9vice 2\n", text.as_bytes()].concat();
    let with_mark = format!("\u{FEFF}{text}").into_bytes();
    for bytes in [text.replace('\n', "\r\n").into_bytes(), with_mark, utf_16, latin_1_comment, text.trim_end().into()] {
        folder.write("my modules/é.txt", bytes);
        assert_eq!(folder.run("hetlink convert 'my modules/é.txt' -o -"), expected);
    }
}

#[test]
fn a_dash_is_standard_input_or_output() {
    let folder = Workspace::with(&["everything.ll"]);
    let mut convert = folder.command("hetlink convert - --bitcode -o -");
    let output = convert.stdin(std::fs::File::open(folder.path("everything.ll")).unwrap()).output().unwrap();
    assert_eq!(output.stdout, folder.module("everything.ll").to_bitcode());
}
