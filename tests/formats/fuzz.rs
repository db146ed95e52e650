//! Damaged copies of valid inputs. Each must be read or refused, never crash.

use hetlink::module::{Error, HeterogeneousModule};
use hetlink::offload::images::{Image, ImageKind, OffloadKind};
use proptest::prelude::*;
use proptest::sample::{Index, select};

use crate::support::Run;
use crate::workspace::*;

/// Replaces a few bytes at each place with something else.
fn damage(mut bytes: Vec<u8>, edits: &[(Index, usize, Vec<u8>)]) -> Vec<u8> {
    for (place, removed, inserted) in edits {
        let start = place.index(bytes.len());
        bytes.splice(start..bytes.len().min(start + removed), inserted.iter().copied());
    }
    bytes
}

fn overwrites() -> impl Strategy<Value = Vec<(Index, usize, Vec<u8>)>> {
    prop::collection::vec((any::<Index>(), Just(1), any::<[u8; 1]>().prop_map(Vec::from)), 1..4)
}

fn rewordings() -> impl Strategy<Value = Vec<(Index, usize, Vec<u8>)>> {
    let words = " |\n|\"|{|}|(|=|;|/*|\\|@|!|é|\0| device 1 | device 99999999999999999999 | device | target 2 | triple \
                 | define | declare | comdat | attributes | addrspace(|@\"[target][1]|@\"[target][]x\"|@0|!2|%pair|#0";
    let word = select(words.split('|').map(Vec::from).collect::<Vec<_>>());
    prop::collection::vec((any::<Index>(), 0..6usize, word), 1..3)
}

fn image() -> impl Strategy<Value = Image> {
    let strings = prop::collection::btree_map("[a-z]{1,8}", "[ -~]{0,20}", 0..4);
    (any::<(u16, u16, u32, Vec<u8>)>(), strings).prop_map(|((kind, offload_kind, flags, bytes), strings)| Image {
        kind: ImageKind(kind),
        offload_kind: OffloadKind(offload_kind),
        flags,
        strings,
        bytes,
    })
}

proptest! {
    #![proptest_config(seeded(1500))]

    #[test]
    fn damaged_text_is_refused_with_a_true_position_or_prints_stably(edits in rewordings()) {
        let bytes = damage(input("everything.ll"), &edits);
        match HeterogeneousModule::read("damaged.ll", &bytes) {
            Ok(module) => prop_assert_eq!(parse(&module.to_text()).to_text(), module.to_text()),
            Err(Error::Text(error)) => {
                let text = String::from_utf8_lossy(&bytes);
                prop_assert_eq!(text.lines().nth(error.line - 1).unwrap().trim_end(), error.source_line.trim_end());
                prop_assert!(error.to_string().starts_with("damaged.ll:"));
            }
            Err(error) => prop_assert!(error.to_string().starts_with("damaged.ll: ")),
        }
    }

    #[test]
    fn offload_binaries_read_back(images in prop::collection::vec(image(), 0..3)) {
        let binaries: Vec<_> = images.iter().flat_map(Image::to_binary).collect();
        prop_assert_eq!(Image::read_all(&binaries).unwrap(), images);
    }

    #[test]
    fn damaged_offload_binaries_yield_no_more_than_they_hold(image in image(), edits in overwrites()) {
        let binary = damage(image.to_binary(), &edits);
        let images = Image::read_all(&binary).unwrap_or_default();
        prop_assert!(images.iter().map(|image| image.bytes.len()).sum::<usize>() <= binary.len());
    }
}

proptest! {
    #![proptest_config(seeded(100))]

    #[test]
    fn damaged_bitcode_never_crashes_a_subcommand(edits in overwrites(), tool in select(vec!["convert", "link", "split"])) {
        let folder = Workspace::with(&[]);
        folder.write("damaged.bc", damage(input("version-1/stored.bc"), &edits));
        let output = folder.command(&format!("hetlink {tool} damaged.bc -o out.ll")).finish().unwrap();
        let error = String::from_utf8_lossy(&output.stderr);
        let is_clean_refusal = output.status.code() == Some(1) && error.contains("damaged.bc") && !folder.path("out.ll").exists();
        prop_assert!(output.status.success() || is_clean_refusal, "{}: {error}", output.status);
    }
}

#[test]
fn no_prefix_of_a_heterogeneous_file_passes_for_a_module() {
    let bitcode = input("version-1/stored.bc");
    for length in (0..bitcode.len()).step_by(2) {
        assert!(HeterogeneousModule::read("cut.bc", &bitcode[..length]).is_err(), "{length} bytes were accepted");
    }
}
