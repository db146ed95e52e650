// Parallel regions that use each kind of thing that a module can hold. Each count is 8 if none was wrongly copied.
#include <cstdio>
#include <stdexcept>
#include <utility>

int exported;
static int hidden;
static thread_local int own;
static const int table[] = {1, 1, 1, 1, 1, 1, 1, 1};

[[gnu::noinline]] static int one(int i) { return i < 8; }
[[gnu::noinline]] static void fail(int i) { if (i < 8) throw std::range_error("expected"); }
[[gnu::noinline]] static void count(int &total) {
#pragma omp parallel for reduction(+ : total)
  for (int i = 0; i < 1; i++) total++;
}
template <int> [[gnu::noinline]] int on_device() {
  int total = 0;
#pragma omp target teams distribute parallel for reduction(+ : total)
  for (int i = 0; i < 8; i++) total++;
  return total;
}
// Enough regions for each side to be split.
template <int... Numbers> int all_on_device(std::integer_sequence<int, Numbers...>) { return (on_device<Numbers>() & ...); }

#define COUNT(...) {                                                  \
    int total = 0;                                                    \
    _Pragma("omp parallel for reduction(+ : total) num_threads(2)")   \
    for (int i = 0; i < 8; i++) { __VA_ARGS__; }                      \
    std::printf("%d ", total);                                        \
  }

int main() {
  int (*volatile function)(int) = one;
  const int *volatile address = table;
  int locked = 0;
  COUNT(total += table[i])
  COUNT(total += address == table)
  COUNT(total += function == one)
  COUNT(own = i; total += one(own))
  COUNT(try { fail(i); } catch (std::range_error &) { total++; })
  COUNT(count(total))
  COUNT(__atomic_fetch_add(&exported, 1, __ATOMIC_RELAXED); total++)
  COUNT(__atomic_fetch_add(&hidden, 1, __ATOMIC_RELAXED); total++)
  COUNT(_Pragma("omp critical") locked++; total++)
  int offloaded = all_on_device(std::make_integer_sequence<int, 32>());
  std::printf("%d %d %d\n", exported & hidden, locked, offloaded);
}
