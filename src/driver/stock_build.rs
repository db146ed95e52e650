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

/// The languages in which clang has a rule of its own for `-ffp-contract`.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Language {
    Cuda,
    Hip,
    /// With offloading.
    OpenMp,
    Other,
}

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

/// The words that apply to the host, or else to the devices: all but those that are passed to the other side alone.
fn words_for_side(words: &[String], is_host: bool) -> impl Iterator<Item = &str> {
    let passes_to_other_side = move |flag: &str| {
        (flag.starts_with("-Xarch_") || flag.starts_with("-Xopenmp-target")) && (flag == "-Xarch_host") != is_host
    };
    let previous = std::iter::once("").chain(words.iter().map(String::as_str));
    previous.zip(words).filter(move |(flag, _)| !passes_to_other_side(flag)).map(|(_, word)| word.as_str())
}

/// Whether these words make `-ffp-contract` `fast`, if any of them bears on it. If it `restores`, clang goes back to the
/// last `-ffp-contract` when fast maths is turned off.
fn is_contraction_fast<'w>(words: impl Iterator<Item = &'w str>, level: Option<&str>, restores: bool) -> Option<bool> {
    let (mut is_named_fast, mut is_fast) = (false, None);
    for word in words {
        is_fast = Some(match word {
            "-ffast-math" | "-funsafe-math-optimizations" | "-ffp-model=fast" | "-ffp-model=aggressive" => true,
            "-Ofast" if level == Some(word) => true,
            "-ffp-model=precise" | "-ffp-model=strict" => false,
            "-fno-fast-math" | "-fno-unsafe-math-optimizations" if restores => is_named_fast,
            _ if word.starts_with("-ffp-contract=") => {
                is_named_fast = word == "-ffp-contract=fast";
                is_named_fast
            }
            _ => continue,
        });
    }
    is_fast
}

/// `words` are a command's, without the values of its flags.
pub(super) fn read(words: &[String], language: Language, is_at_link: bool) -> StockBuild {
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
    let compiles_cuda = language == Language::Cuda;
    let contraction = |is_host: bool| {
        // A job that starts from IR does not heed `-ffp-contract`.
        let is_compiled_from_ir =
            last(&["-save-temps", "--save-temps"]).is_some() || (is_host && language == Language::OpenMp);
        let restores = language != Language::Hip && (is_host || !compiles_cuda);
        if is_compiled_from_ir {
            Some(false)
        } else {
            is_contraction_fast(words_for_side(words, is_host), level, restores)
        }
    };
    let is_relocatable_hip = !is_at_link && !compiles_cuda && is_on("gpu-rdc") == Some(true);
    StockBuild {
        levels_below_highest,
        skips_loop_vectoriser: !is_on("vectorize").unwrap_or(levels_below_highest < 2 && level != Some("-Oz")),
        skips_slp_vectoriser: !is_on("slp-vectorize").unwrap_or(levels_below_highest < 2),
        fuses_unmarked: contraction(false).or(compiles_cuda.then_some(true)),
        host_fuses_unmarked: contraction(true) == Some(true),
        is_at_link,
        has_host_lto: is_on("lto") == Some(true),
        has_device_lto: is_on("offload-lto") == Some(true) || is_relocatable_hip,
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn of_cuda(command: &str) -> StockBuild {
        of(command, Language::Cuda)
    }

    fn of(command: &str, language: Language) -> StockBuild {
        read(&Vec::from_iter(command.split(' ').map(String::from)), language, false)
    }

    #[test]
    fn each_side_has_its_own_contraction() {
        let sides = |command, language| {
            let stock = of(command, language);
            (stock.host_fuses_unmarked, stock.fuses_unmarked == Some(true))
        };
        assert_eq!(sides("-O3", Language::Cuda), (false, true));
        assert_eq!(sides("-ffast-math -fno-fast-math", Language::Cuda), (false, true));
        assert_eq!(sides("-ffast-math -fno-fast-math", Language::Other), (false, false));
        assert_eq!(sides("-ffp-contract=fast -fno-fast-math", Language::Other), (true, true));
        assert_eq!(sides("-Ofast -O2", Language::Other), (false, false));
        assert_eq!(sides("-Xarch_device -ffast-math", Language::Other), (false, true));
        assert_eq!(sides("-Xarch_host -ffp-contract=fast", Language::Other), (true, false));
        assert_eq!(sides("-ffp-contract=fast", Language::OpenMp), (false, true));
        assert_eq!(sides("-ffp-contract=fast -save-temps", Language::OpenMp), (false, false));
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
