target triple = "amdgcn-amd-amdhsa"
%E = type { ptr, ptr }
%T = type { i64, ptr, %E }
@__hipstdpar_symbol_indirection_table = weak_odr protected addrspace(4) externally_initialized constant %T zeroinitializer
@used = external addrspace(1) global i32
@unused = thread_local addrspace(1) global i32 0
@used_alias = internal alias i32, ptr addrspace(1) @defined
@defined = addrspace(1) global i32 3
@callee_alias = internal alias void (), ptr @callee
@handlers = private unnamed_addr addrspace(4) constant [1 x ptr] [ptr @handler]
@llvm.used = appending global [1 x ptr] [ptr @host_only], section "llvm.metadata"

define void @callee() {
  store i32 1, ptr addrspace(1) @used_alias
  ret void
}
define void @handler() {
  store i32 2, ptr addrspace(1) @used
  call void asm sideeffect "s_nop 0", ""()
  ret void
}
define void @host_only() {
  store i32 3, ptr addrspace(1) @unused
  call void asm sideeffect "cpuid", ""()
  call void @host_only()
  ret void
}
define amdgpu_kernel void @k() {
  call void @callee_alias()
  %handler = load ptr, ptr addrspace(4) @handlers
  call void %handler()
  ret void
}

; CHECK: _table = {{.*}} { i64 2,
; CHECK-NOT: {{@unused|@host_only|@used_alias}}
; CHECK: c"used\00"
; CHECK: c"defined\00"
; CHECK: define void @callee()
; CHECK-NEXT: load ptr addrspace(1), ptr addrspace(1) @1
; CHECK: define void @handler()
; CHECK-NOT: @host_only
