target triple = "nvptx64-nvidia-cuda"
define ptx_kernel void @k() { ret void }

; CHECK: define ptx_kernel void @k()
