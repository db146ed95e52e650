target triple = "amdgcn-amd-amdhsa"
%E = type { ptr, ptr }
%T = type { i64, ptr, %E }
@__hipstdpar_symbol_indirection_table = weak_odr protected addrspace(4) externally_initialized constant %T zeroinitializer
@g = addrspace(1) global ptr addrspace(1) @g
define amdgpu_kernel void @k(ptr addrspace(1) %o) {
 %p = load ptr addrspace(1), ptr addrspace(1) @g
 store ptr addrspace(1) %p, ptr addrspace(1) %o
 ret void }

; CHECK: _table = {{.*}} { i64 1,
; CHECK-NOT: @g
; CHECK: [[G:%.*]] = load ptr addrspace(1), ptr addrspace(1) @0
; CHECK-NEXT: %p = load ptr addrspace(1), ptr addrspace(1) [[G]]
