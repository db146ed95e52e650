//! Says which transfers remain in loops, and what keeps them there.

use super::announce::Announced;
use super::reach::{Harm, Reach};
use crate::llvm::Instruction;
use crate::offload::{Kernel, Mode, demangle};
use crate::passes::{Pass, Remark, Report};

/// A range that may be kept, as the user knows it.
pub(super) struct Subject<'a, 'm> {
    pub kernel: &'a Kernel<'m>,
    pub name: String,
}

/// Reports a step of a loop that launches, if it may cause a copy.
pub(super) fn step<'m>(
    instruction: Instruction<'m>,
    announced: Announced<'m>,
    subjects: &[Subject<'_, 'm>],
    reach: &mut Reach<'_, 'm>,
    report: &mut Report,
) {
    let remark = |message: String| Remark::declined(Pass::Transfers, message).at(instruction.location());
    let cause = match announced {
        Announced::Range(touch) => {
            for subject in reach.likely_targets(touch.pointer).into_iter().map(|index| &subjects[index]) {
                let message = format!("may copy {} in a loop, where the host {} it", subject.name, verb(touch.mode));
                report.add(subject.kernel, [remark(message)]);
            }
            return;
        }
        Announced::Blanket(Harm::None) => return,
        Announced::Blanket(Harm::Touches(mode)) => format!("the host {} addresses that cannot be bounded", verb(mode)),
        Announced::Blanket(Harm::Anything) => unknown_code(instruction),
        Announced::Departure => format!("`{}` returns to unknown callers", demangle(&instruction.function().name())),
    };
    let remark = remark(format!("may copy all the data in a loop, where {cause}"));
    if report.remarks.last() != Some(&remark) {
        report.remarks.push(remark);
    }
}

fn verb(mode: Mode) -> &'static str {
    if mode == Mode::Read { "reads" } else { "writes" }
}

fn unknown_code(instruction: Instruction<'_>) -> String {
    match instruction.as_call().map(|call| call.callee_name()).as_deref() {
        None => "the host may meet another thread".into(),
        Some("") => "the host calls through a pointer".into(),
        Some(name) if name.starts_with("__tgt_") => "the host maps data in a way that is not followed".into(),
        Some(name) if name.starts_with("__kmpc_") => "the host runs an OpenMP construct of its own".into(),
        Some(name) => format!("the host calls `{}`, which may do anything", demangle(name)),
    }
}
