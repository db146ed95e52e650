target triple = "amdgcn-amd-amdhsa"
%E = type { ptr, ptr }
%T = type { i64, ptr, %E }
@__hipstdpar_symbol_indirection_table = weak_odr protected addrspace(4) externally_initialized constant %T zeroinitializer
@t = thread_local addrspace(1) global i32 0
define amdgpu_kernel void @k() { store i32 1, ptr addrspace(1) @t
 ret void }

; ERROR: `t` is thread-local
; ERROR-NEXT: reached by: k -> t
