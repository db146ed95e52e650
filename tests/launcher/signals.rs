//! Builds that are interrupted.

use std::os::unix::process::ExitStatusExt;
use std::thread::sleep;
use std::time::Duration;

use anyhow::{Context, Result, ensure};
use rustix::process::{Pid, Signal, kill_process};

use crate::project::with_project;

#[test]
fn an_interrupted_link_leaves_nothing_behind() -> Result<()> {
    for signal in [Signal::INT, Signal::TERM, Signal::HUP] {
        with_project(|project| {
            // A linker that says when it has started, and then hangs.
            project.write_script(
                "slow-lld",
                r#"[ "$1" = --version ] && { echo 'LLD 22.1'; exit; }; echo $$ > new; mv new started; exec sleep 120"#,
            )?;
            // A background job inherits some signals as ignored, and hetlink would leave them so.
            let link = "exec env --default-signal hetlink clang -O2 $OPENMP --ld-path=./slow-lld main.c filter.c";
            let mut build = project.shell(link)?.env("TMPDIR", project.temporaries()).spawn()?;
            while !project.has("started") {
                ensure!(build.try_wait()?.is_none(), "the build ended before it linked");
                sleep(Duration::from_millis(10));
            }
            kill_process(Pid::from_child(&build), signal)?;

            assert_eq!(build.wait()?.signal(), Some(signal.as_raw()));
            let linker = project.read("started")?.trim().parse::<u32>().context("the linker's process")?;
            assert!(std::fs::read_link(format!("/proc/{linker}/exe")).is_err(), "the linker is still running");
            assert!(!project.has("a.out"));
            Ok(())
        })?;
    }
    Ok(())
}
