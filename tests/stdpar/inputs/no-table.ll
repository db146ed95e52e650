target triple = "amdgcn-amd-amdhsa"
@g = external addrspace(1) global i32
define amdgpu_kernel void @k(ptr addrspace(1) %o) { %v = load i32, ptr addrspace(1) @g
 store i32 %v, ptr addrspace(1) %o
 ret void }

; ERROR: no-table.ll: `g` is a host global with no way to be bound: the module has neither
; ERROR-NEXT: reached by: k -> g
