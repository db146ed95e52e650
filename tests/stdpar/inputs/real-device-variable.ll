target triple = "amdgcn-amd-amdhsa"
%E = type { ptr, ptr }
%T = type { i64, ptr, %E }
@__hipstdpar_symbol_indirection_table = weak_odr protected addrspace(4) externally_initialized constant %T zeroinitializer
@dev = protected addrspace(1) externally_initialized global i32 5
@llvm.compiler.used = appending addrspace(1) global [1 x ptr] [ptr addrspacecast (ptr addrspace(1) @dev to ptr)], section "llvm.metadata"
define amdgpu_kernel void @k() { store i32 1, ptr addrspace(1) @dev
 ret void }

; CHECK: _table = {{.*}} zeroinitializer
; CHECK: @dev = {{.*}} global i32 5
; CHECK: store i32 1, ptr addrspace(1) @dev
