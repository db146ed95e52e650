void filter(float *output, const float *input, int count, int taps) {
#pragma omp target teams distribute parallel for map(to : input[0 : count + taps]) map(from : output[0 : count])
  for (int i = 0; i < count; i++) {
    output[i] = 0;
    for (int tap = 0; tap < taps; tap++)
      output[i] += input[i + tap];
  }
}
