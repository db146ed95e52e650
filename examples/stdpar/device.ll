; A kernel that reads the host's `scale`, and the table that rocThrust fills by name.
target triple = "amdgcn-amd-amdhsa"

%entry = type { ptr, ptr }
%table = type { i64, ptr, %entry }

@__hipstdpar_symbol_indirection_table = weak_odr protected addrspace(4) externally_initialized constant %table zeroinitializer
@scale = external addrspace(1) global i32

define amdgpu_kernel void @copy_scale(ptr addrspace(1) %out) {
  %value = load i32, ptr addrspace(1) @scale
  store i32 %value, ptr addrspace(1) %out
  ret void
}
