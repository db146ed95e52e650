//! What a program that was built with `--profile-generate` writes.

use std::fs;
use std::path::Path;
use std::process::Stdio;

use anyhow::Result;

use crate::support::{Run, in_scratch_folder};
use crate::{build, input, offloading};

/// How many launches a profile of `windows.c` has with this window.
fn launches_with(profile: &Path, window: u64) -> Result<u64> {
    let text = fs::read_to_string(profile)?;
    let rows = text.lines().map(|line| Vec::from_iter(line.split(' ').map_while(|word| word.parse::<u64>().ok())));
    Ok(rows.filter(|row| row.get(1) == Some(&window)).map(|row| row[0]).sum())
}

#[test]
fn threads_and_processes_record_at_once_for_another_checkout() -> Result<()> {
    in_scratch_folder(|folder| {
        let (program, _) = build(&folder.join("first"), &input("windows.c")?, &["--profile-generate"])?;
        let profile = folder.join("shared.profile");
        let start = |rank| {
            let arguments = if rank < 6 { "5 4 100" } else { "3 4 100" };
            offloading(&program, arguments).env("HETLINK_PROFILE", &profile).stdout(Stdio::null()).spawn()
        };
        for mut rank in (0..8).map(start).collect::<Result<Vec<_>, _>>()? {
            assert!(rank.wait()?.success());
        }
        assert_eq!([launches_with(&profile, 5)?, launches_with(&profile, 3)?], [2_400, 800]);

        let options = ["--explain", "--profile-use=../shared.profile"];
        let (optimised, messages) = build(&folder.join("second"), &input("windows.c")?, &options)?;
        assert!(messages.contains("is 5 in 75%") && messages.contains("is 3 in 25%"), "{messages}");
        assert!(!messages.contains("warning"), "{messages}");
        for arguments in ["5 1 9", "3 1 9", "4 1 9"] {
            let expected = offloading(&program, arguments).env("HETLINK_PROFILE", "/dev/null").succeed()?;
            assert_eq!(offloading(&optimised, arguments).succeed()?, expected);
        }
        Ok(())
    })
}

#[test]
fn the_file_is_found_from_the_first_folder_and_a_failure_only_warns() -> Result<()> {
    in_scratch_folder(|folder| {
        let (program, _) = build(&folder.join("build"), &input("windows.c")?, &["--profile-generate"])?;
        offloading(&program, "5 1 10 fork").current_dir(folder).env_remove("HETLINK_PROFILE").succeed()?;
        assert_eq!(launches_with(&folder.join("hetlink.profile"), 5)?, 10);

        let output = offloading(&program, "5 1 1").env("HETLINK_PROFILE", folder.join("missing/file")).finish()?;
        assert!(output.status.success() && output.stdout == b"10\n");
        assert!(String::from_utf8(output.stderr)?.contains("warning: cannot add to the profile"));
        Ok(())
    })
}
