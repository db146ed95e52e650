//! `hetlink inspect`.

use serde_json::{Value, json};

use crate::workspace::*;

fn inspect(folder: &Workspace, input: &str) -> Value {
    serde_json::from_str(&folder.run(&format!("hetlink inspect --json {input}"))).unwrap()
}

#[test]
fn an_openmp_program_shows_its_launches_maps_info_and_images() {
    let folder = Workspace::with(&["scale.c"]);
    folder.run(&format!("clang {OPENMP_GPUS} -g -O1 -flto -c scale.c"));
    let images = &inspect(&folder, "scale.o")["images"];
    assert_eq!(
        [&images[0]["strings"]["arch"], &images[1]["kind"], &images[1]["offload_kind"]],
        ["gfx90a", "bitcode", "openmp"]
    );

    folder.run("hetlink link scale.o -o all.bc");
    let report = inspect(&folder, "all.bc");
    assert_eq!(report["devices"][2]["processor"], "sm_90");
    assert_eq!(report["kernels"][0]["devices"], json!([1, 2]));
    assert_eq!(
        [&report["offload_info"]["regions"][0]["parent"], &report["offload_info"]["variables"][0]["name"]],
        ["main", "offset"]
    );
    let launch = &report["kernels"][0]["launches"][0];
    assert_eq!(launch["location"], json!({"file": "scale.c", "line": 9}));
    assert_eq!(
        launch["maps"][0],
        json!({"name": "values", "types": ["from", "target_param"], "member_of": null, "bytes": 64})
    );
    assert_eq!([&launch["arguments"][1]["passing"], &launch["arguments"][2]["constant"]], ["mapped", "i64 3"]);

    let lines = [
        "device 1: amdgcn-amd-amdhsa gfx90a",
        "launch in main (scale.c:9)",
        "map 0: values, from | target_param, 64 bytes",
    ];
    assert_contains(&folder.run("hetlink inspect all.bc"), &lines);
}

#[test]
fn the_graph_has_an_edge_for_each_device_and_keeps_names_as_text() {
    let folder = Workspace::with(&[]);
    let text = String::from_utf8(input("everything.ll")).unwrap();
    folder.write("odd.ll", text.replace("@main", r#"@"a\22]; x -> y \\N &lt;""#));
    let lines =
        [r#"caller_0 [label="a\"]; x -> y \\N &amp;lt;""#, "caller_0 -> kernel_0_1 ", "caller_0 -> kernel_0_31 "];
    assert_contains(&folder.run("hetlink inspect --dot odd.ll"), &lines);
    assert_eq!(inspect(&folder, "odd.ll")["kernels"][0]["launches"][0]["caller"], r#"a"]; x -> y \N &lt;"#);
}
