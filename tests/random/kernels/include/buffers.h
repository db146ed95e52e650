// Buffers on the host that all have one length. The program defines ALLOCATED.

template <typename T> T *filled(u64 seed) {
  T *values = (T *)malloc(ALLOCATED * sizeof(T));
  fill(values, ALLOCATED, seed);
  return values;
}

// Which of two NaNs an operation gives is open, so most buffers count them all as one.
template <typename T> void show(const T *values, int count = ALLOCATED) { show_bits(values, count, false); }

template <typename T> void show_with_nans(const T *values) { show_bits(values, ALLOCATED, true); }
