struct dim3 {
  unsigned x, y, z;
  dim3(unsigned x = 1, unsigned y = 1, unsigned z = 1) : x(x), y(y), z(z) {}
};
extern "C" int __hipPushCallConfiguration(dim3, dim3, unsigned long = 0, void * = nullptr);
extern "C" int hipLaunchKernel(const void *, dim3, dim3, void **, unsigned long, void *);

extern "C" __attribute__((global)) void scale(float *values, int count) {
  values[__builtin_amdgcn_workitem_id_x() % count] *= 2;
}

void launch(float *values) { scale<<<2, 128>>>(values, 256); }
