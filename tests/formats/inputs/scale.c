int printf(const char *, ...);

#pragma omp declare target
int offset = 5;
#pragma omp end declare target

int main(void) {
  int values[16], factor = 3;
#pragma omp target map(from : values)
  for (int i = 0; i < 16; ++i)
    values[i] = i * factor + offset;
  printf("%d\n", values[15]);
}
