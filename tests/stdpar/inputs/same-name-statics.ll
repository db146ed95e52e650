target triple = "amdgcn-amd-amdhsa"
%E = type { ptr, ptr }
%T = type { i64, ptr, %E }
@__hipstdpar_symbol_indirection_table = weak_odr protected addrspace(4) externally_initialized constant %T zeroinitializer
@_ZL1c = internal addrspace(1) global i32 0
@_ZL1c.1 = internal addrspace(1) global i32 0
define amdgpu_kernel void @k() { store i32 1, ptr addrspace(1) @_ZL1c
 store i32 2, ptr addrspace(1) @_ZL1c.1
 ret void }

; ERROR: `c` is a host global with no way to be bound: several statics have its name
; ERROR-NEXT: reached by: k -> c
