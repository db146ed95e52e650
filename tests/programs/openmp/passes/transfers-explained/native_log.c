#include <stdio.h>

void log_step(int step) { printf("step %d\n", step); }
