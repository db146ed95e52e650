; A host that registers `k`, with a device.
target triple = "x86_64-pc-linux-gnu"
device 1 triple = "amdgcn-amd-amdhsa"
@id = global i8 0
@name = private constant [2 x i8] c"k\00"
declare void @__hipRegisterFunction(ptr, ptr, ptr, ptr)
define void @register() {
  call void @__hipRegisterFunction(ptr null, ptr @id, ptr @name, ptr @name)
  ret void
}
