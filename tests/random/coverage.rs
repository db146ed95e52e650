//! Checks that the random programs reach every pass, so that their agreement with stock clang means something.

use anyhow::{Result, ensure};
use hetlink::passes::Pass;

use crate::compare::Evidence;
use crate::directives::{RemarkCheck, Verdict};
use crate::suite::Suite;

/// The suites in which a pass must be applied. A new pass does not compile until it is listed here.
fn suites_of(pass: Pass) -> &'static [Suite] {
    use Suite::*;
    match pass {
        Pass::Constants | Pass::Noalias | Pass::Readonly | Pass::Division | Pass::Narrowing | Pass::UnusedArguments => {
            &[OpenMp, OpenMpNative, Cuda, Hip]
        }
        Pass::Forks | Pass::Rows | Pass::Lanes | Pass::DeviceGlobals | Pass::DeadKernels => &[OpenMp, OpenMpNative],
        Pass::LaunchShape | Pass::Unroll => &[Cuda, Hip],
        Pass::Reblock | Pass::Coarsen | Pass::Stage | Pass::Spread | Pass::Atomics => &[CudaMappings, HipMappings],
        Pass::Profile | Pass::Alignment => &[OpenMp, Cuda],
        Pass::Miscompiled => &[OpenMp],
        Pass::Transfers => &[SharedLaunches, OwnLaunches, OpenMp],
        Pass::Stdpar => &[Stdpar],
    }
}

/// The passes that can change one variant together. Some variant of each pair must run.
const COMPOSING: &[[Pass; 2]] = {
    use Pass::*;
    &[
        [Reblock, Coarsen],
        [Reblock, Stage],
        [Reblock, Spread],
        [Reblock, Atomics],
        [Coarsen, Stage],
        [Coarsen, Spread],
        [Coarsen, Atomics],
    ]
};

pub fn check(suite: Suite, evidence: &Evidence) -> Result<()> {
    let Evidence { report, has_tried_guards, launched, bytes_copied, bytes_copied_by_stock } = evidence;
    let mut missing = Vec::new();
    for &pass in Pass::ALL {
        ensure!(!suites_of(pass).is_empty(), "no suite covers `{pass}`");
        if suites_of(pass).contains(&suite)
            && report.check(&[RemarkCheck::new(Verdict::Applied, &pass.to_string())?]).is_err()
        {
            missing.push(pass.to_string());
        }
    }
    ensure!(missing.is_empty(), "{missing:?} changed none of the programs; the report says:\n{report}");

    if suite == Suite::CudaMappings {
        let has = |name: &String, pass: &Pass| name.split('+').any(|part| part == pass.to_string());
        let has_run = |pair: &&[Pass; 2]| launched.iter().any(|name| pair.iter().all(|pass| has(name, pass)));
        let missing = Vec::from_iter(COMPOSING.iter().filter(|pair| !has_run(pair)));
        ensure!(missing.is_empty(), "no variant of {missing:?} ran, among {launched:#?}");
    }
    if matches!(suite, Suite::SharedLaunches | Suite::OwnLaunches) {
        ensure!(bytes_copied < bytes_copied_by_stock, "{bytes_copied} bytes, against stock's {bytes_copied_by_stock}");
    } else if !matches!(suite, Suite::Stdpar | Suite::Observers) {
        ensure!(*has_tried_guards, "no guard both passed and failed");
    }
    Ok(())
}
