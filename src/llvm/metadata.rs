//! Metadata, and the source locations that it holds.

use std::{fmt, ptr};

use llvm_sys::core::*;
use llvm_sys::debuginfo::*;
use llvm_sys::prelude::*;

use super::{Context, Function, Instruction, Value, copy_text};

/// A metadata node, string or value.
#[derive(Clone, Copy, PartialEq, Eq, Hash, Debug)]
pub struct Metadata<'m>(Value<'m>);

impl<'m> Metadata<'m> {
    pub(super) fn new(context: Context<'m>, raw: LLVMMetadataRef) -> Self {
        Self(Value::new(unsafe { LLVMMetadataAsValue(context.raw, raw) }))
    }

    pub(super) fn raw(self) -> LLVMMetadataRef {
        unsafe { LLVMValueAsMetadata(self.0.raw) }
    }

    /// A string.
    pub fn text(context: Context<'m>, text: &str) -> Self {
        Self::new(context, unsafe { LLVMMDStringInContext2(context.raw, text.as_ptr().cast(), text.len()) })
    }

    /// A constant.
    pub fn constant(constant: Value<'m>) -> Self {
        assert!(constant.is_constant());
        Self(constant)
    }

    /// A node with these operands.
    pub fn node(context: Context<'m>, operands: impl IntoIterator<Item = Self>) -> Self {
        let mut operands: Vec<_> = operands.into_iter().map(Self::raw).collect();
        Self::new(context, unsafe { LLVMMDNodeInContext2(context.raw, operands.as_mut_ptr(), operands.len()) })
    }

    /// A node for `llvm.loop` that holds one hint, such as `llvm.loop.unroll.disable`.
    pub fn loop_hint(context: Context<'m>, hint: &str) -> Self {
        let itself = unsafe { LLVMTemporaryMDNode(context.raw, ptr::null_mut(), 0) };
        let mut operands = [itself, Self::node(context, [Self::text(context, hint)]).raw()];
        let node = unsafe { LLVMMDNodeInContext2(context.raw, operands.as_mut_ptr(), operands.len()) };
        unsafe { LLVMMetadataReplaceAllUsesWith(itself, node) };
        Self::new(context, node)
    }

    /// The operands, if this is a node. Any of them may be null.
    pub fn operands(self) -> Vec<Option<Self>> {
        if !self.0.is_a(LLVMIsAMDNode) {
            return Vec::new();
        }
        let mut operands = vec![ptr::null_mut(); unsafe { LLVMGetMDNodeNumOperands(self.0.raw) } as usize];
        unsafe { LLVMGetMDNodeOperands(self.0.raw, operands.as_mut_ptr()) };
        operands.into_iter().map(|operand| Value::nullable(operand).map(Self)).collect()
    }

    /// The text, if this is a string.
    pub fn as_text(self) -> Option<String> {
        let mut length = 0;
        self.0
            .is_a(LLVMIsAMDString)
            .then(|| unsafe { copy_text(LLVMGetMDString(self.0.raw, &mut length), length as usize) })
    }

    /// The constant, if this is one.
    pub fn as_value(self) -> Option<Value<'m>> {
        self.0.is_constant().then_some(self.0)
    }
}

fn kind(owner: Value<'_>, name: &str) -> u32 {
    unsafe { LLVMGetMDKindIDInContext(owner.ty().context().raw, name.as_ptr().cast(), name.len() as u32) }
}

impl<'m> Instruction<'m> {
    /// The node attached under this name, such as `tbaa`.
    pub fn metadata(self, name: &str) -> Option<Metadata<'m>> {
        Value::nullable(unsafe { LLVMGetMetadata(self.raw, kind(*self, name)) }).map(Metadata)
    }

    /// Attaches a node under this name.
    pub fn set_metadata(self, name: &str, node: Metadata<'m>) {
        assert!(node.0.is_a(LLVMIsAMDNode) && node.0.ty().context() == self.ty().context());
        unsafe { LLVMSetMetadata(self.raw, kind(*self, name), node.0.raw) }
    }

    /// Removes the node that is attached under this name, if there is one.
    pub fn remove_metadata(self, name: &str) {
        unsafe { LLVMSetMetadata(self.raw, kind(*self, name), std::ptr::null_mut()) }
    }

    /// Adds operands to the list that is attached under this name.
    pub fn extend_metadata(self, name: &str, operands: impl IntoIterator<Item = Metadata<'m>>) {
        let old = self.metadata(name).map(Metadata::operands).unwrap_or_default();
        self.set_metadata(name, Metadata::node(self.ty().context(), old.into_iter().flatten().chain(operands)));
    }

    /// Where this is in the source.
    pub fn location(self) -> Option<Location> {
        Location::of(*self)
    }
}

impl Instruction<'_> {
    /// Where the function that this was written in is called, if that has been inlined.
    pub fn inlined_at(self) -> Option<Location> {
        self.inlined_calls().next()?
    }

    /// The line of its own function that this comes from, through any calls that have been inlined.
    pub fn outermost_location(self) -> Option<Location> {
        self.inlined_calls().last().unwrap_or_else(|| self.location())
    }

    /// From the inside out.
    fn inlined_calls(self) -> impl Iterator<Item = Option<Location>> {
        let present = |node: LLVMMetadataRef| (!node.is_null()).then_some(node);
        let own = present(unsafe { LLVMInstructionGetDebugLoc(self.raw) });
        let nodes = std::iter::successors(own, move |&inner| present(unsafe { LLVMDILocationGetInlinedAt(inner) }));
        nodes.skip(1).map(move |call| unsafe {
            let (file, mut length) = (present(LLVMDIScopeGetFile(LLVMDILocationGetScope(call)))?, 0);
            let file = copy_text(LLVMDIFileGetFilename(file, &mut length), length as usize);
            Some(Location { file, line: LLVMDILocationGetLine(call) }).filter(|location| location.line != 0)
        })
    }
}

impl<'m> Function<'m> {
    /// The node attached under this name, such as `callback`.
    pub fn metadata(self, name: &str) -> Option<Metadata<'m>> {
        let (wanted, mut count) = (kind(self.value(), name), 0);
        unsafe {
            let entries = LLVMGlobalCopyAllMetadata(self.raw, &mut count);
            let index = (0..count as u32).find(|&index| LLVMValueMetadataEntriesGetKind(entries, index) == wanted);
            let node = index
                .map(|index| Metadata::new(self.ty().context(), LLVMValueMetadataEntriesGetMetadata(entries, index)));
            LLVMDisposeValueMetadataEntries(entries);
            node
        }
    }

    /// Attaches a node under this name.
    pub fn set_metadata(self, name: &str, node: Metadata<'m>) {
        assert!(node.0.is_a(LLVMIsAMDNode) && node.0.ty().context() == self.ty().context());
        unsafe { LLVMGlobalSetMetadata(self.raw, kind(self.value(), name), node.raw()) }
    }

    /// Where this is in the source.
    pub fn location(self) -> Option<Location> {
        Location::of(self.value())
    }

    /// The source file that was compiled to make it, which is never a header, or an empty string.
    pub fn unit(self) -> String {
        let mut length = 0;
        unsafe { copy_text(super::native::hetlinkUnitName(self.raw, &mut length), length) }
    }

    /// Whether it has source lines for remarks, but was not compiled for debugging.
    pub fn only_tracks_lines(self) -> bool {
        unsafe { super::native::hetlinkOnlyTracksLines(self.raw) }
    }
}

/// A line of the user's source.
#[derive(Clone, PartialEq, Eq, PartialOrd, Ord, Debug, serde::Serialize)]
pub struct Location {
    /// The file, as the compiler was given it.
    pub file: String,
    /// The line, from 1.
    pub line: u32,
}

impl Location {
    fn of(value: Value<'_>) -> Option<Self> {
        let (line, mut length) = (unsafe { LLVMGetDebugLocLine(value.raw) }, 0);
        (line != 0).then(|| Self {
            file: unsafe { copy_text(LLVMGetDebugLocFilename(value.raw, &mut length), length as usize) },
            line,
        })
    }
}

impl fmt::Display for Location {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(out, "{}:{}", self.file, self.line)
    }
}
