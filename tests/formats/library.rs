//! The library's look-ups and edits.

use hetlink::llvm::Module;
use hetlink::module::layout::check_compatible;
use hetlink::module::{DeviceId, Error, HeterogeneousModule};
use hetlink::offload::OffloadInfo;

use crate::workspace::*;

const HOST: DeviceId = DeviceId::HOST;
const NVIDIA: DeviceId = DeviceId::FIRST;
const AMD: DeviceId = DeviceId::LAST;

fn everything() -> HeterogeneousModule {
    HeterogeneousModule::read("everything.ll", &input("everything.ll")).unwrap()
}

#[test]
fn names_resolve_as_they_do_in_text() {
    let module = everything();
    let owner = |user, name| module.resolve(user, name).map(|(device, _)| device).map_err(|error| error.to_string());
    assert_eq!(
        [owner(NVIDIA, "limit"), owner(HOST, "cap"), owner(HOST, "[target][31]step")],
        [Ok(NVIDIA), Ok(NVIDIA), Ok(AMD)]
    );
    assert_eq!(owner(HOST, "step").unwrap_err(), "@step is ambiguous: it is on devices 1 and 31");
    assert_eq!(owner(HOST, "[target][31]cap").unwrap_err(), "device 31 has no symbol @cap");
}

#[test]
fn get_or_insert_declares_once_and_on_one_device() {
    let module = everything();
    let insert = |name| module.get_or_insert_function(AMD, name, |context| context.void().function([]));
    assert_eq!(insert("fresh").unwrap(), insert("fresh").unwrap());
    assert!(insert("step").unwrap().is_definition() && matches!(insert("tile"), Err(Error::NameTaken(AMD, _))));
    module.get_or_insert_variable(NVIDIA, "fresh", |context| context.integer(64)).unwrap();
    assert_contains(&module.to_text(), &["declare device 31 void @fresh()", "@fresh = device 1 external global i64"]);
}

#[test]
fn a_device_can_be_built_from_nothing() {
    let mut module = HeterogeneousModule::new(Module::empty());
    let device = module.add_device(Module::empty()).unwrap();
    assert!(module.verify_boundary().is_err());
    let part = module.part_mut(device).unwrap();
    part.set_triple("nvptx64-nvidia-cuda");
    part.set_data_layout("e-i64:64").unwrap();
    assert!(part.set_data_layout("e-i64:63\"").is_err());
    assert_contains(
        &module.to_text(),
        &["device 1 datalayout = \"e-i64:64\"", "device 1 triple = \"nvptx64-nvidia-cuda\""],
    );
}

#[test]
fn moving_a_symbol_keeps_what_every_use_means() {
    let mut module = everything();
    assert!(matches!(module.set_device("step", NVIDIA, AMD), Err(Error::NameTaken(AMD, _))));
    module.set_device("step", NVIDIA, HOST).unwrap();
    assert!(module.symbol(NVIDIA, "step").is_none());
    let pieces = [
        "define internal void @step(",
        "load i32, ptr @\"[target][1]limit\"",
        "\"id\"(ptr @step,",
        "line: 4, column: 9",
    ];
    assert_contains(&module.host.to_text(), &pieces);

    module.set_device("step", HOST, NVIDIA).unwrap();
    assert_contains(&module.set_device("cap", NVIDIA, HOST).unwrap_err().to_string(), &["@cap is an alias"]);
    module.set_device("id", HOST, AMD).unwrap();
    let pieces = ["load i32, ptr @limit", "\"id\"(ptr @\"[target][1]step\","];
    let text = parse(&module.to_text()).to_text();
    assert_contains(&text, &pieces);
    assert_contains(&text, &["@id = device 31 weak constant i8 0", "ptr @\"[target][31]id\""]);
}

#[test]
fn call_sites_cover_direct_calls_brokers_and_other_devices() {
    let lines = r#"
        @id = constant i8 0
        declare !callback !0 void @broker(ptr, i32)
        declare device 1 !callback !0 void @broker(ptr, i32)
        define device 1 internal void @k(i32 %n) { ret void }
        define device 1 void @local() {
          call void @broker(ptr @k, i32 2)
          call void @k(i32 1)
          ret void
        }
        define void @main() {
          call void @broker(ptr @id, i32 3) [ "id"(ptr @k) ]
          ret void
        }
        !0 = !{!{i64 0, i64 1, i1 false}}
        "#;
    let arguments = |extra: &str| {
        let module = parse(&format!("{TWO_TARGETS}{lines}{extra}"));
        let kernel = module.symbol(NVIDIA, "k").unwrap().as_function().unwrap();
        let (sites, is_complete) = module.call_sites().of(kernel);
        let argument = |site: &hetlink::llvm::CallSite<'_>| site.argument(site.callee.parameter(0)?)?.as_unsigned();
        let mut numbers: Vec<_> = sites.iter().filter_map(argument).collect();
        numbers.sort();
        (numbers, is_complete)
    };
    assert_eq!(arguments(""), (vec![1, 2, 3], true));
    assert_eq!(arguments("@escapes = global ptr @k"), (vec![1, 2, 3], false));
}

#[test]
fn each_layout_rule_is_named() {
    let rule = |first, second| check_compatible(first, second).err().map(|fault| fault.rule);
    assert_eq!(rule("e-i64:64", "e-i64:32").unwrap(), "the alignment of i64");
    assert_eq!(rule("e-S128", "e-S64").unwrap(), "the stack alignment in address space 0");
    assert_eq!(rule("e-Fi8", "e-Fn32").unwrap(), "the alignment of function pointers");
    assert_eq!(rule("e-p3:32:32", "e-p3:32:64").unwrap(), "the alignment of pointers in address space 3");
    assert_eq!([rule("e-i8:8:32-f80:128-S128", "e-i8:8-p3:32:32-v16:16"), rule("E-p:32:32", "")], [None, None]);
}

#[test]
fn offload_info_is_read_with_or_without_a_count() {
    let module = parse(
        "!omp_offload.info = !{!0, !1}\n!0 = !{i32 0, i32 48, i32 -1, !\"main\", i32 9, i32 0}\n\
         !1 = !{i32 0, i32 48, i32 255, !\"main\", i32 9, i32 1, i32 1}",
    );
    let regions = OffloadInfo::read(HOST, &module.host).unwrap().regions;
    let names: Vec<_> = regions.iter().map(|region| region.kernel_name()).collect();
    assert_eq!(names, ["__omp_offloading_30_ffffffff_main_l9", "__omp_offloading_30_ff_main_l9_1"]);
}
