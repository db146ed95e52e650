target triple = "amdgcn-amd-amdhsa"
%E = type { ptr, ptr }
%T = type { i64, ptr, %E }
@__hipstdpar_symbol_indirection_table = weak_odr protected addrspace(4) externally_initialized constant %T zeroinitializer
@g = external addrspace(1) global i32
declare void @f(ptr, ptr)
define amdgpu_kernel void @k() {
 call void @f(ptr addrspacecast (ptr addrspace(1) @g to ptr), ptr addrspacecast (ptr addrspace(1) @g to ptr))
 ret void }

; CHECK: _table = {{.*}} { i64 1,
; CHECK: [[G:%.*]] = addrspacecast ptr addrspace(1) %
; CHECK-NEXT: call void @f(ptr [[G]], ptr [[G]])
