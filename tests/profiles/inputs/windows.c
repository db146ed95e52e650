// Arguments: WINDOW THREADS LAUNCHES [fork]. Each thread makes that many launches, and the total is printed.
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/wait.h>
#include <unistd.h>

static int window, launches;
static _Atomic long total;

static void *sum_windows(void *unused) {
  for (int step = 0, taps = window; step < launches; step++) {
    int sum = 0;
#pragma omp target map(tofrom : sum)
    for (int tap = 0; tap < taps; tap++) sum += step ^ tap;
    total += sum;
  }
  return unused;
}

int main(int argc, char **argv) {
  pthread_t threads[8];
  window = atoi(argv[1]), launches = atoi(argv[3]);
  for (int i = 0; i < atoi(argv[2]); i++) pthread_create(&threads[i], NULL, sum_windows, NULL);
  for (int i = 0; i < atoi(argv[2]); i++) pthread_join(threads[i], NULL);
  if (argc > 4 && fork() == 0) exit(0);
  wait(NULL);
  printf("%ld\n", total);
  return chdir("/");
}
