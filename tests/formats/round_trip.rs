//! Properties of the formats, on generated programs.

use hetlink::module::{DeviceId, HeterogeneousModule};
use proptest::prelude::*;
use proptest::sample::{select, subsequence};

use crate::workspace::*;

/// Pieces of C++ that compile for every target, and between them use most of what IR can say.
const PIECES: [&str; 9] = [
    "struct Node { Node *next; double weight[3]; };\n\
     double total(Node *node) { double sum = 0; for (; node; node = node->next) sum += node->weight[1]; return sum; }",
    "template <typename T> struct Box { T item; T twice() const { return item + item; } };\n\
     float boxed(float x) { return Box<float>{x}.twice() + Box<int>{3}.twice(); }",
    "struct Shape { virtual int sides() const { return 0; } }; Shape shape;\n\
     int sides(const Shape &of) { return of.sides(); }",
    r#"const char *words[] = {"define device 1 void @f() {", "; }\n\"", "é"};"#,
    "extern \"C\" int original(int x) { return x + 1; }\n\
     extern \"C\" int renamed(int) asm(\"device 3 = @odd\"); int use() { return renamed(2); }",
    "static int counter; __attribute__((weak)) int next() { return __atomic_add_fetch(&counter, 1, __ATOMIC_RELAXED); }",
    "int pick(int x) { switch (x) { case 1: return 7; case 2: return 9; case 40: goto device; } x *= 3; device: return x; }",
    "typedef float Four __attribute__((vector_size(16))); Four mix(Four a, Four b) { return a * b + a; }",
    "asm(\"// target 1 triple\"); __attribute__((used, section(\"kept\"))) static const long marks[] = {1, 2};",
];

/// The flags and the source of one program for each of a host and some devices.
fn programs() -> impl Strategy<Value = Vec<(String, String)>> {
    let program = (select(vec!["-O0", "-O1", "-O2"]), subsequence(PIECES.to_vec(), 3..=PIECES.len()).prop_shuffle());
    let cpus = Just(vec![X86, AARCH64]).prop_shuffle();
    let gpus = Just(vec![NVPTX, AMDGPU]).prop_shuffle();
    (cpus, gpus, 2..=4usize, [program.clone(), program.clone(), program.clone(), program]).prop_map(
        |(cpus, gpus, count, programs)| {
            let targets = [cpus[0], gpus[0], gpus[1], cpus[1]].into_iter().take(count);
            targets
                .zip(programs)
                .map(|(target, (level, pieces))| (format!("{target} {level}"), pieces.join("\n")))
                .collect()
        },
    )
}

/// A symbol of any kind and linkage on any device, with `NAME` for its name and `MARK` for its marker.
fn symbol() -> impl Strategy<Value = (u64, String)> {
    let common = ["", "private", "internal", "linkonce", "linkonce_odr", "weak", "weak_odr"];
    let forms =
        |form: &str, rest: &[&str]| common.iter().chain(rest).map(|it| form.replace("LINKAGE", it)).collect::<Vec<_>>();
    let forms = [
        forms("NAME = MARK LINKAGE global [1 x i32] zeroinitializer", &["common", "appending", "available_externally"]),
        forms("NAME = MARK LINKAGE alias i32, ptr @data", &[]),
        forms("NAME = MARK LINKAGE ifunc void (), ptr @resolver", &[]),
        forms("define MARK LINKAGE void NAME() { ret void }", &["available_externally"]),
        ["NAME = MARK external global i8", "NAME = MARK extern_weak global i8"].map(String::from).into(),
        ["declare MARK void NAME()", "declare MARK extern_weak void NAME()"].map(String::from).into(),
    ];
    (0..=31u64, select(forms.concat()))
}

fn without_first_line(text: &str) -> &str {
    text.split_once('\n').unwrap().1
}

proptest! {
    #![proptest_config(seeded(10))]

    #[test]
    fn clang_output_survives_link_convert_and_split(programs in programs()) {
        let folder = Workspace::with(&[]);
        for (index, (flags, source)) in programs.iter().enumerate() {
            folder.write(&format!("{index}.cpp"), source);
            folder.run(&format!("clang++ {flags} -g -fno-rtti -c -emit-llvm {index}.cpp"));
        }
        let inputs: Vec<_> = (0..programs.len()).map(|index| format!("{index}.bc")).collect();
        folder.run(&format!("hetlink link {} -o first.ll", inputs.join(" ")));
        folder.run("hetlink convert first.ll -o all.bc");
        folder.run("hetlink convert all.bc -o second.ll");
        prop_assert_eq!(folder.text("first.ll"), folder.text("second.ll"));

        folder.run("hetlink split all.bc -o parts");
        for input in inputs {
            folder.run(&format!("llvm-diff {input} parts/{input}"));
            // llvm-diff passes over metadata and attributes.
            let [before, after] = ["", "parts/"].map(|place| folder.run(&format!("llvm-dis {place}{input} -o -")));
            let [before, after] = [before, after].map(|text| parse(&text).to_text());
            prop_assert_eq!(without_first_line(&before), without_first_line(&after));
        }
    }
}

proptest! {
    #![proptest_config(seeded(60))]

    #[test]
    fn every_kind_of_symbol_keeps_its_device(symbols in prop::collection::vec((symbol(), any::<bool>()), 1..24)) {
        let marker = |device| if device == 0 { String::new() } else { format!("device {device}") };
        let mut text = String::new();
        for (index, ((device, form), is_numbered)) in symbols.iter().enumerate() {
            let name = if *is_numbered { format!("@{index}") } else { format!("@\"name {index}\"") };
            text += &(form.replace("NAME", &name).replace("MARK", &marker(*device)) + "\n");
        }
        let devices: std::collections::BTreeSet<_> = symbols.iter().map(|((device, _), _)| *device).chain([0, 1]).collect();
        for &device in &devices {
            let (marker, keyword) = (marker(device), if device == 0 { "target" } else { "" });
            text += &format!("{marker}{keyword} triple = \"x86_64-pc-linux-gnu\"\n@data = {marker} global i32 0\n");
            text += &format!("define {marker} ptr @resolver() {{ ret ptr null }}\n");
        }

        let printed = parse(&text).to_text();
        let module = HeterogeneousModule::read("test.bc", &parse(&printed).to_bitcode()).unwrap();
        prop_assert_eq!(module.to_text(), printed);
        for device in devices {
            let expected = 2 + symbols.iter().filter(|((owner, _), _)| *owner == device).count();
            prop_assert_eq!(module.part(DeviceId::new(device).unwrap()).unwrap().symbols().count(), expected);
        }
    }
}
