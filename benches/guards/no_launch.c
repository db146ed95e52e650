// Takes the place of libomptarget's launch, and reports success.
int __tgt_target_kernel(void) { return 0; }
