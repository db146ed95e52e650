; A host that launches one kernel through a broker, which may run it on either of two GPUs.
target triple = "x86_64-pc-linux-gnu"
device 1 triple = "nvptx64-nvidia-cuda"
device 2 triple = "amdgcn-amd-amdhsa"

@fill.id = constant i8 0

; Argument 0 says what is called. Arguments 1 and 2 are passed on.
declare !callback !0 void @launch(ptr, ptr, i32)

define i32 @main() {
  %result = alloca i32
  call void @launch(ptr @fill.id, ptr %result, i32 42) [ "fill.id"(ptr @"[target][1]fill", ptr @"[target][2]fill") ]
  %value = load i32, ptr %result
  ret i32 %value
}

define device 1 internal void @fill(ptr %out, i32 %value) {
  store i32 %value, ptr %out
  ret void
}

define device 2 internal void @fill(ptr %out, i32 %value) {
  store i32 %value, ptr %out
  ret void
}

!0 = !{!1}
!1 = !{i64 0, i64 1, i64 2, i1 false}
