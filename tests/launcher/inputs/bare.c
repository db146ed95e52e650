// A kernel that needs no device runtime, so that it links for a GPU wherever clang does.
#pragma omp begin declare target
static int thread(void) {
#if defined __NVPTX__
  return __nvvm_read_ptx_sreg_tid_x();
#elif defined __AMDGCN__
  return __builtin_amdgcn_workitem_id_x();
#else
  return 0;
#endif
}
#pragma omp end declare target

static void sum_rows(float *sums, const float *rows, int width) {
#pragma omp target teams ompx_bare num_teams(1) thread_limit(32) map(sums[0 : 32]) map(to : rows[0 : 32 * width])
  for (int column = 0; column < width; column++)
    sums[thread()] += rows[thread() * width + column];
}

int main(void) {
  static float sums[32], rows[32 * 256];
  sum_rows(sums, rows, 256);
}
