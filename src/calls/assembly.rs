//! Reads inline PTX of the two kinds that CUDA's own headers are full of: arithmetic, and operations of a warp.

use super::Role;

/// The instructions whose results follow from their operands.
const ARITHMETIC: &str = "abs add and bfe bfi bfind bmsk brev clz cnot copysign cos cvt div dp2a dp4a ex2 fma lg2 lop3 \
    mad mad24 max min mov mul mul24 neg not or popc prmt rcp rem rsqrt sad selp set setp shf shl shr sin slct sqrt sub \
    tanh testp vabsdiff2 vabsdiff4 vadd2 vadd4 vavrg2 vavrg4 vmax2 vmax4 vmin2 vmin4 vset2 vset4 vsub2 vsub4 xor";
/// Those that read a carry, which an earlier one must have set.
const WITH_CARRY: &str = "addc madc subc";
const OF_WARP: &str = "match redux shfl vote";

/// The role of some PTX, if it stands alone: it touches no memory, has no label, and leaves no register or carry for
/// other assembly to find.
pub(super) fn role(text: &str) -> Option<Role> {
    let (mut role, mut has_carry) = (Role::Arithmetic, false);
    let is_closed = text.matches('{').count() == text.matches('}').count() && !text.contains([':', '[', '/']);
    let has_own_scope = text.trim_start().starts_with('{') && text.trim_end().ends_with('}');
    for statement in text.split(';').map(|own| own.trim_start_matches(|letter| "{} \t\r\n".contains(letter))) {
        let Some(name) = statement.split_whitespace().find(|word| !word.starts_with('@')) else { continue };
        let parts = Vec::from_iter(name.split('.'));
        let is_in = |list: &str| list.split_whitespace().any(|own| own == parts[0]);
        if is_in(OF_WARP) && parts.contains(&"sync") || statement.contains("%lane") {
            role = Role::WarpOperation;
        }
        let is_known = match () {
            () if name.starts_with(".reg") => has_own_scope,
            () if is_in(OF_WARP) => parts.contains(&"sync"),
            // Each has a type. Words with none may be a comment in AMD's assembly, where `;` starts one.
            () => parts.len() > 1 && (is_in(ARITHMETIC) || (is_in(WITH_CARRY) && has_carry)),
        };
        has_carry |= parts.contains(&"cc");
        (is_closed && is_known && !statement.replace("%lane", "").contains('%')).then_some(())?;
    }
    // Assembly with no instruction is there to stop the compiler.
    text.contains(';').then_some(role)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn arithmetic_and_shuffles_are_known() {
        assert_eq!(role("{.reg .f16 low,high;\n mov.b32 {low,high}, $1;\n mov.b16 $0, low;}"), Some(Role::Arithmetic));
        assert_eq!(role("add.cc.u32 $0, $2, $3; addc.u32 $1, $4, $5;"), Some(Role::Arithmetic));
        assert_eq!(role("mov.u32 $0, %laneid;"), Some(Role::WarpOperation));
        assert_eq!(
            role("{ .reg .pred p; shfl.sync.up.b32 $0|p, $1, 1, 0, -1; @p add.u32 $0, $0, $1; }"),
            Some(Role::WarpOperation)
        );
    }

    #[test]
    fn assembly_that_does_not_stand_alone_is_not() {
        let all =
            ["mov.u32 $0, %smid;", "ld.u32 $0, [$1];", "addc.u32 $0, $1, $2;", ".reg .u32 kept;", "{ .reg .u32 a;", ""];
        all.into_iter().for_each(|text| assert_eq!(role(text), None, "{text}"));
        assert_eq!(role("; and now wait\n s_barrier"), None);
    }
}
