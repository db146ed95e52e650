target triple = "amdgcn-amd-amdhsa"
%E = type { ptr, ptr }
%T = type { i64, ptr, %E }
@__hipstdpar_symbol_indirection_table = weak_odr protected addrspace(4) externally_initialized constant %T zeroinitializer
@g = external addrspace(1) global i32
@h = external addrspace(1) global i32
define amdgpu_kernel void @k(i1 %c) {
e: br i1 %c, label %a, label %b
a: br label %m
b: br label %m
m: %p = phi ptr addrspace(1) [@g, %a], [@h, %b]
 store i32 1, ptr addrspace(1) %p
 ret void }

; CHECK: _table = {{.*}} { i64 2,
; CHECK: [[G:%.*]] = load ptr addrspace(1), ptr addrspace(1) @0
; CHECK: [[H:%.*]] = load ptr addrspace(1), ptr addrspace(1) @1
; CHECK: phi ptr addrspace(1) [ [[G]], %a ], [ [[H]], %b ]
