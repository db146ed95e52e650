//! Each file of `inputs/` says, in FileCheck's `CHECK` or `ERROR` lines, what the pass must make of it.

use std::fs;

use hetlink::llvm::{Module, Value};

use crate::WITH_TABLE;
use crate::support::tests_path;
use crate::workspace::Workspace;

#[test]
fn every_input_gives_the_ir_or_the_error_that_it_states() {
    for file in tests_path("stdpar/inputs").read_dir().unwrap().map(Result::unwrap) {
        let (name, text) = (file.file_name().into_string().unwrap(), fs::read_to_string(file.path()).unwrap());
        let folder = Workspace::with(&[]);
        folder.write(&name, &text);
        let command = format!("hetlink opt --passes=stdpar {name} -o out.ll");
        if text.contains("; ERROR:") {
            folder.write("error.txt", folder.refuse(&command));
            folder.run(&format!("FileCheck {name} --check-prefix=ERROR --input-file=error.txt"));
            continue;
        }
        folder.run(&command);
        folder.run(&format!("FileCheck {name} --input-file=out.ll --implicit-check-not=poison"));
        folder.run("hetlink verify out.ll");
        let after_comments = |text: &str| text[text.find("target ").unwrap()..].to_owned();
        let again = folder.run("hetlink opt --passes=stdpar out.ll -o -");
        assert_eq!(
            after_comments(&again),
            after_comments(&folder.run("hetlink convert out.ll -o -")),
            "{name}, run twice"
        );
    }
}

/// The table's count, and each entry's name with the opcodes of what uses the address that is loaded from its slot.
fn table_of(text: &str) -> (u64, Vec<(String, Vec<String>)>) {
    fn contents(pointer: Value<'_>) -> Value<'_> {
        pointer.without_pointer_casts().as_variable().unwrap().initialiser().unwrap()
    }
    let module = Module::from_text(text).unwrap();
    let table = contents(module.variable("__hipstdpar_symbol_indirection_table").unwrap().value());
    let entries = contents(table.operand(1)).elements().map(|entry| {
        let slot = entry.operand(1).without_pointer_casts().as_variable().unwrap();
        assert!(slot.is_private() && slot.is_externally_initialised() && slot.ty().address_space() == Some(1));
        let loads = slot.uses().into_iter().filter(|at| at.user.as_instruction().is_some());
        let mut users: Vec<_> =
            loads.flat_map(|at| at.user.uses()).map(|at| format!("{:?}", at.user.opcode())).collect();
        users.sort();
        (contents(entry.operand(0)).as_c_string().unwrap(), users)
    });
    (table.operand(0).as_unsigned().unwrap(), entries.collect())
}

#[test]
fn the_table_matches_llvms_on_plain_loads_and_stores() {
    let folder = Workspace::with(&[]);
    let code = "@written = external hidden addrspace(1) global i32
        @unused = external addrspace(1) global i32
        @_ZL4read = internal addrspace(1) global i32 4
        @plain = private unnamed_addr addrspace(1) constant i32 5
        @both = addrspace(1) global i32 6
        define amdgpu_kernel void @k() {
          %a = load i32, ptr addrspace(1) @both
          %b = load i32, ptr addrspace(1) @_ZL4read
          %c = load i32, ptr addrspace(1) @plain
          store i32 %a, ptr addrspace(1) @written
          store i32 %b, ptr addrspace(1) @both
          ret void
        }";
    folder.write("in.ll", format!("{WITH_TABLE}{code}"));
    let ours = table_of(&folder.run("hetlink opt --passes=stdpar in.ll -o -"));
    assert_eq!(ours.0, 3);
    assert_eq!(ours, table_of(&folder.run("opt -S -passes=hipstdpar-select-accelerator-code in.ll")));
}
