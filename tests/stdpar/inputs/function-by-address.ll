target triple = "amdgcn-amd-amdhsa"
%E = type { ptr, ptr }
%T = type { i64, ptr, %E }
@__hipstdpar_symbol_indirection_table = weak_odr protected addrspace(4) externally_initialized constant %T zeroinitializer
define internal void @cb() { ret void }
define internal void @run(ptr %f) noinline { call void %f()
 ret void }
define amdgpu_kernel void @k() { call void @run(ptr @cb)
 ret void }

; CHECK: define internal void @cb()
; CHECK: call void @run(ptr @cb)
