target triple = "amdgcn-amd-amdhsa"
%E = type { ptr, ptr }
%T = type { i64, ptr, %E }
@__hipstdpar_symbol_indirection_table = weak_odr protected addrspace(4) externally_initialized constant %T zeroinitializer
@g = external addrspace(1) global [4 x i32]
@h = external addrspace(1) global i32
@text = private unnamed_addr addrspace(1) constant [2 x i8] c"x\00"
@ring = private unnamed_addr addrspace(4) constant { ptr addrspace(4), i8, ptr addrspace(1) } { ptr addrspace(4) @ring, i8 1, ptr addrspace(1) @h }

define amdgpu_kernel void @k(ptr %o, i32 %n) {
entry:
  store <2 x ptr addrspace(1)> <ptr addrspace(1) @text, ptr addrspace(1) getelementptr (i8, ptr addrspace(1) @g, i64 ptrtoint (ptr addrspace(1) @h to i64))>, ptr %o
  store ptr addrspace(4) @ring, ptr %o
  switch i32 %n, label %end [ i32 1, label %end ]
end:
  %twice = phi [1 x { ptr addrspace(1) }] [ [{ ptr addrspace(1) } { ptr addrspace(1) @h }], %entry ], [ [{ ptr addrspace(1) } { ptr addrspace(1) @h }], %entry ]
  ret void
}

; CHECK: _table = {{.*}} { i64 3,
; CHECK: @ring = {{.*}} externally_initialized {{.*}} { ptr addrspace(4) @ring, i8 1, ptr addrspace(1) null }
; CHECK: getelementptr (i8, ptr addrspace(4) @ring, i64 16)
; CHECK: [[H:%.*]] = load ptr addrspace(1), ptr addrspace(1) @1
; CHECK: [[INDEX:%.*]] = ptrtoint ptr addrspace(1) [[H]]
; CHECK: [[G:%.*]] = load ptr addrspace(1), ptr addrspace(1) @0
; CHECK: [[SUM:%.*]] = getelementptr i8, ptr addrspace(1) [[G]], i64 [[INDEX]]
; CHECK: insertelement {{.*}} <ptr addrspace(1) @text, ptr addrspace(1) null>, ptr addrspace(1) [[SUM]], i32 1
; CHECK: %twice = phi {{.*}} [ [[ARRAY:%[0-9]+]], %entry ], [ [[ARRAY]], %entry ]
