; Every construct of the text format, as a person might write it.
source_filename = "everything.c"
target datalayout = "e-m:e-p270:32:32-p271:32:32-p272:64:64-i64:64-i128:128-n8:16:32:64-S128"
target triple = "x86_64-pc-linux-gnu"
device 1 triple = "nvptx64-nvidia-cuda"
device 31 triple = "amdgcn-amd-amdhsa"
device 31 datalayout = "e-m:e-p:64:64-p3:32:32-p5:32:32-p7:160:256:256:32-p8:128:128:128:48-p9:192:256:256:32-S32-A5-G1-ni:7:8:9"

module asm "# for the host"
device 1 module asm "// for device 1"

%pair = type { i32, float }
%device_only = type { %pair, ptr }
$inline = comdat any

@limit = global i32 8
@limit = device 1 internal global i32 9
@state = device 1 global %device_only zeroinitializer
@tile = device 31 addrspace(3) global [4 x %pair] poison
@0 = private constant [5 x i8] c"host\00"
@1 = device 1 private constant [14 x i8] c"device 2 ; }\0A\00"
@cap = device 1 alias i32, ptr @limit
@"a = b" = device 31 weak addrspace(1) global i32 0
@chosen = device 1 ifunc void (), ptr @choose
@id = weak constant i8 0

declare !callback !0 void @broker(i32, ptr, ...)
declare device 1 extern_weak void @trace()
declare float @llvm.fabs.f32(float)

define device 1 internal void @step(i32 %count, ptr %out) #0 !dbg !5 {
  %limit = load i32, i32* @limit, !dbg !8
  %sum = add i32 %limit, %count
  store i32 %sum, ptr %out
  br label %device
device:
  ret void
}

define void @main(ptr %out) #0 {
  call void (i32, ptr, ...) @broker(i32 1, ptr @id, i32 7, ptr %out) [ "id"(ptr @"[target][1]step", ptr @"[target][31]step") ]
  ret void
}

define device 31 internal void @step(i32 %count, ptr %out) {
  store i32 %count, ptr %out
  ret void
}

define device 1 linkonce_odr float @inline(float %x) comdat {
  %size = call float @llvm.fabs.f32(float %x)
  ret float %size
}

define device 1 ptr @choose() {
  ret ptr @trace
}

attributes #0 = { nounwind "shared"="yes" }

!llvm.module.flags = !{!2}
device 31 !llvm.module.flags = !{!2}
device 31 !2 = !{i32 1, !"wchar_size", i32 2}

!0 = !{!1}
!1 = !{i64 1, i1 true}
!2 = !{i32 1, !"wchar_size", i32 4}
!3 = distinct !DICompileUnit(language: DW_LANG_C11, file: !4, emissionKind: FullDebug)
!4 = !DIFile(filename: "everything.c", directory: "/")
!5 = distinct !DISubprogram(name: "step", file: !4, line: 3, type: !6, spFlags: DISPFlagDefinition, unit: !3)
!6 = !DISubroutineType(types: !7)
!7 = !{null}
!8 = !DILocation(line: 4, column: 9, scope: !5)
