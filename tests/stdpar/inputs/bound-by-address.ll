target triple = "x86_64-pc-linux-gnu"
device 1 triple = "nvptx64-nvidia-cuda"
device 2 triple = "nvptx64-nvidia-cuda"

@_ZL1c = internal global i32 1
@_ZL1c.1 = internal global [2 x i32] zeroinitializer
@id = global i8 0
@name = private constant [2 x i8] c"k\00"
@entry = constant { i64, i16, i16, i32, ptr, ptr, i64, i64, ptr } { i64 0, i16 1, i16 2, i32 0, ptr @id, ptr @name, i64 0, i64 0, ptr null }, section "llvm_offload_entries"

declare i32 @cudaLaunchKernel(ptr, i64, i32, i64, i32, ptr, i64, ptr)
define void @launch() {
  call i32 @cudaLaunchKernel(ptr @id, i64 1, i32 1, i64 1, i32 1, ptr null, i64 0, ptr null)
  ret void
}

@_ZL1c = device 1 internal addrspace(1) global i32 1
@_ZL1c.1 = device 1 internal addrspace(1) global [2 x i32] zeroinitializer
@only_here = device 1 linkonce_odr addrspace(1) global i16 258
define device 1 ptx_kernel void @k() {
  store i32 1, ptr addrspace(1) @_ZL1c
  store i32 2, ptr addrspace(1) @_ZL1c.1
  store i16 3, ptr addrspace(1) @only_here
  ret void
}

@elsewhere = device 2 extern_weak addrspace(1) global i32
define device 2 ptx_kernel void @k() {
  store i32 4, ptr addrspace(1) @elsewhere
  store i32 5, ptr @"[target][0]_ZL1c.1"
  ret void
}

; CHECK: @only_here = weak_odr global [2 x i8] c"\02\01", align 2
; CHECK: @elsewhere = extern_weak global
; CHECK: @llvm.global_ctors = {{.*}} i32 102, ptr @.hetlink.start
; CHECK: @.hetlink.entry.[[SLOTS:__hetlink_[0-9a-f]+_slots]] = {{.*}} i16 2, i32 0, {{.*}} i64 32,
; CHECK: [ptr @_ZL1c, ptr @_ZL1c.1, ptr @only_here, ptr @elsewhere]
; CHECK: call void @__hetlink_stdpar_cuda_bind()
; CHECK-NEXT: call i32 @cudaLaunchKernel
; CHECK: @[[SLOTS]] = device 1 protected addrspace(1) externally_initialized constant [4 x ptr addrspace(1)]
; CHECK: @[[SLOTS]] = device 2 protected addrspace(1) externally_initialized constant [4 x ptr addrspace(1)]
; CHECK: [[ELSEWHERE:%.*]] = load ptr addrspace(1), {{.*}} @[[SLOTS]], i64 24)
; CHECK: [[C:%.*]] = load ptr, {{.*}} @[[SLOTS]], i64 8)
; CHECK: store i32 4, ptr addrspace(1) [[ELSEWHERE]]
; CHECK: store i32 5, ptr [[C]]
