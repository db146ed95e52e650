#include "../../helpers.h"

int *allocate(int count) { return sequence(count); }
