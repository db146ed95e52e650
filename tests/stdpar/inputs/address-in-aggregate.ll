target triple = "amdgcn-amd-amdhsa"
%E = type { ptr, ptr }
%T = type { i64, ptr, %E }
@__hipstdpar_symbol_indirection_table = weak_odr protected addrspace(4) externally_initialized constant %T zeroinitializer
@g = external addrspace(1) global i32
define amdgpu_kernel void @k(ptr addrspace(1) %o) {
 store { ptr addrspace(1), i32 } { ptr addrspace(1) @g, i32 7 }, ptr addrspace(1) %o
 ret void }

; CHECK: _table = {{.*}} { i64 1,
; CHECK: [[G:%.*]] = load ptr addrspace(1), ptr addrspace(1) @0
; CHECK-NEXT: [[PAIR:%.*]] = insertvalue {{.*}} i32 7 }, ptr addrspace(1) [[G]], 0
; CHECK-NEXT: store {{.*}} [[PAIR]],
