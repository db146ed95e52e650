target triple = "amdgcn-amd-amdhsa"
%E = type { ptr, ptr }
%T = type { i64, ptr, %E }
@__hipstdpar_symbol_indirection_table = weak_odr protected addrspace(4) externally_initialized constant %T zeroinitializer
@g = external addrspace(1) global i32
define amdgpu_kernel void @k(ptr addrspace(1) %o) {
 store i64 sub (i64 4096, i64 ptrtoint (ptr addrspace(1) @g to i64)), ptr addrspace(1) %o
 ret void }

; CHECK: _table = {{.*}} { i64 1,
; CHECK: [[G:%.*]] = ptrtoint ptr addrspace(1) %
; CHECK-NEXT: [[DIFFERENCE:%.*]] = sub i64 4096, [[G]]
; CHECK-NEXT: store i64 [[DIFFERENCE]],
