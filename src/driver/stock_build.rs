//! Reads the flags that decide how stock clang would round.

use crate::passes::StockBuild;

/// The flags that let the compiler change a floating-point result in other ways than by fusing.
const FAST_MATH: &[&str] = &[
    "-Ofast",
    "-fapprox-func",
    "-fassociative-math",
    "-ffast-math",
    "-ffinite-math-only",
    "-ffp-model=aggressive",
    "-ffp-model=fast",
    "-fno-honor-infinities",
    "-fno-honor-nans",
    "-fno-signed-zeros",
    "-freciprocal-math",
    "-funsafe-math-optimizations",
];

pub(super) fn has_fast_math(words: &[String]) -> bool {
    words.iter().rev().take_while(|word| *word != "-fno-fast-math").any(|word| FAST_MATH.contains(&word.as_str()))
}

/// Whether the last flag for `lto` or `offload-lto` asks for ThinLTO.
pub(super) fn is_thin(words: &[String], name: &str) -> bool {
    last_switch(words, name).is_some_and(|word| word.ends_with("=thin"))
}

/// The last of `-fNAME`, `-fNAME=KIND` and `-fno-NAME`.
fn last_switch<'w>(words: &'w [String], name: &str) -> Option<&'w str> {
    let (on, off) = (format!("-f{name}"), format!("-fno-{name}"));
    words.iter().map(String::as_str).rfind(|&word| word == off || word.split('=').next() == Some(&on))
}

/// `words` are a command's, without the values of its flags.
pub(super) fn read(words: &[String], compiles_cuda: bool, is_at_link: bool) -> StockBuild {
    let last = |starts: &[&str]| {
        words.iter().map(String::as_str).rfind(|word| starts.iter().any(|start| word.starts_with(start)))
    };
    let is_on = |name: &str| last_switch(words, name).map(|word| !word.starts_with("-fno-"));
    let level = last(&["-O"]);
    let levels_below_highest = match level {
        Some("-O" | "-O1" | "-Og") => 2,
        Some("-O2" | "-Os" | "-Oz") => 1,
        // This is the linkers' default.
        None if is_at_link => 1,
        _ => 0,
    };
    let contraction = last(&["-ffp-contract=", "-ffp-model=", "-ffast-math", "-Ofast"])
        .map(|word| word.ends_with("fast") || word.ends_with("aggressive") || word == "-ffast-math");
    let is_relocatable_hip = !is_at_link && !compiles_cuda && is_on("gpu-rdc") == Some(true);
    StockBuild {
        levels_below_highest,
        skips_loop_vectoriser: !is_on("vectorize").unwrap_or(levels_below_highest < 2 && level != Some("-Oz")),
        skips_slp_vectoriser: !is_on("slp-vectorize").unwrap_or(levels_below_highest < 2),
        fuses_unmarked: contraction.or(compiles_cuda.then_some(true)),
        is_at_link,
        has_host_lto: is_on("lto") == Some(true),
        has_device_lto: is_on("offload-lto") == Some(true) || is_relocatable_hip,
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn of_cuda(command: &str) -> StockBuild {
        read(&Vec::from_iter(command.split(' ').map(String::from)), true, false)
    }

    #[test]
    fn the_last_flag_decides_what_is_fused() {
        assert_eq!(of_cuda("-O3").fuses_unmarked, Some(true));
        assert_eq!(of_cuda("-ffp-contract=fast-honor-pragmas").fuses_unmarked, Some(false));
        assert_eq!(of_cuda("-ffast-math -ffp-contract=on").fuses_unmarked, Some(false));
        assert_eq!(of_cuda("-ffp-contract=off -ffast-math").fuses_unmarked, Some(true));
    }

    #[test]
    fn an_option_of_link_time_optimisation_does_not_ask_for_it() {
        assert!(!of_cuda("-flto-jobs=2").has_host_lto && of_cuda("-flto=auto").has_host_lto);
    }

    #[test]
    fn the_level_decides_what_is_vectorised_unless_a_flag_does() {
        let stock = of_cuda("-O1 -fslp-vectorize");
        assert!(stock.skips_loop_vectoriser && !stock.skips_slp_vectoriser);
        assert!(!of_cuda("-O2").skips_loop_vectoriser && of_cuda("-O3 -fno-vectorize").skips_loop_vectoriser);
    }
}
