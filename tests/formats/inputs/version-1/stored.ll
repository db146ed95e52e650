source_filename = "everything.c"
target datalayout = "e-m:e-p270:32:32-p271:32:32-p272:64:64-i64:64-i128:128-n8:16:32:64-S128"
target triple = "x86_64-pc-linux-gnu"

module asm "# for the host"

@limit = global i32 8
@0 = private constant [5 x i8] c"host\00"
@id = weak constant i8 0

declare !callback !1 void @broker(i32, ptr, ...)

; Function Attrs: nounwind
define void @main(ptr %out) #0 {
  call void (i32, ptr, ...) @broker(i32 1, ptr @id, i32 7, ptr %out) [ "id"(ptr @"[target][1]step", ptr @"[target][31]step") ]
  ret void
}

declare void @"[target][1]step"()

declare void @"[target][31]step"()

attributes #0 = { nounwind "shared"="yes" }

!llvm.module.flags = !{!0}

!0 = !{i32 1, !"wchar_size", i32 4}
!1 = !{!2}
!2 = !{i64 1, i1 true}

; ---- Device 1 ----

device 1 triple = "nvptx64-nvidia-cuda"

device 1 module asm "// for device 1"

device 1 %device_only = type { %pair, ptr }
device 1 %pair = type { i32, float }

device 1 $inline = comdat any

@limit = device 1 internal global i32 9
@state = device 1 global %device_only zeroinitializer
@0 = device 1 private constant [14 x i8] c"device 2 ; }\0A\00"

@cap = device 1 alias i32, ptr @limit

@chosen = device 1 ifunc void (), ptr @choose

declare device 1 extern_weak void @trace()

; Function Attrs: nocallback nocreateundeforpoison nofree nosync nounwind speculatable willreturn memory(none)
declare device 1 float @llvm.fabs.f32(float) #0

; Function Attrs: nounwind
define device 1 internal void @step(i32 %count, ptr %out) #1 !dbg !3 {
  %limit = load i32, ptr @limit, align 4, !dbg !6
  %sum = add i32 %limit, %count
  store i32 %sum, ptr %out, align 4
  br label %device

device:                                           ; preds = %0
  ret void
}

define device 1 linkonce_odr float @inline(float %x) comdat {
  %size = call float @llvm.fabs.f32(float %x)
  ret float %size
}

define device 1 ptr @choose() {
  ret ptr @trace
}

device 1 attributes #0 = { nocallback nocreateundeforpoison nofree nosync nounwind speculatable willreturn memory(none) }
device 1 attributes #1 = { nounwind "shared"="yes" }

device 1 !llvm.dbg.cu = !{!0}
device 1 !llvm.module.flags = !{!2}

device 1 !0 = distinct !DICompileUnit(language: DW_LANG_C11, file: !1, isOptimized: false, runtimeVersion: 0, emissionKind: FullDebug)
device 1 !1 = !DIFile(filename: "everything.c", directory: "/")
device 1 !2 = !{i32 1, !"Debug Info Version", i32 3}
device 1 !3 = distinct !DISubprogram(name: "step", scope: null, file: !1, line: 3, type: !4, spFlags: DISPFlagDefinition, unit: !0)
device 1 !4 = !DISubroutineType(types: !5)
device 1 !5 = !{null}
device 1 !6 = !DILocation(line: 4, column: 9, scope: !3)

; ---- Device 31 ----

device 31 datalayout = "e-m:e-p:64:64-p3:32:32-p5:32:32-p7:160:256:256:32-p8:128:128:128:48-p9:192:256:256:32-S32-A5-G1-ni:7:8:9"
device 31 triple = "amdgcn-amd-amdhsa"

device 31 %pair = type { i32, float }

@tile = device 31 addrspace(3) global [4 x %pair] poison
@"a = b" = device 31 weak addrspace(1) global i32 0

define device 31 internal void @step(i32 %count, ptr %out) {
  store i32 %count, ptr %out, align 4
  ret void
}

device 31 !llvm.module.flags = !{!0}

device 31 !0 = !{i32 1, !"wchar_size", i32 2}
