// Functions that the link sees only as machine code.
#include <cstdlib>

void *operator new(size_t size) { return calloc(1, size); }
void operator delete(void *block) noexcept { free(block); }
extern "C" int rounds() { return 7; }
