target triple = "amdgcn-amd-amdhsa"
%E = type { ptr, ptr }
%T = type { i64, ptr, %E }
@__hipstdpar_symbol_indirection_table = weak_odr protected addrspace(4) externally_initialized constant %T zeroinitializer
@g = external addrspace(1) global i32
@tab = private unnamed_addr addrspace(4) constant [2 x ptr addrspace(1)] [ptr addrspace(1) @g, ptr addrspace(1) null]
define amdgpu_kernel void @k(i64 %i) {
 %a = getelementptr ptr addrspace(1), ptr addrspace(4) @tab, i64 %i
 %p = load ptr addrspace(1), ptr addrspace(4) %a
 store i32 1, ptr addrspace(1) %p
 ret void }

; CHECK: _table = {{.*}} { i64 1,
; CHECK: @tab = private addrspace(4) externally_initialized constant
; CHECK: c"g\00"
; CHECK: %E { {{.*}}, ptr addrspacecast (ptr addrspace(4) @tab to ptr) }
