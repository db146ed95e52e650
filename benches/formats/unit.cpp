// One translation unit of the formats benchmark: loops, structs, templates, tables and calls.

template <typename T> struct Grid {
  T *cells;
  int width, height;
  T &at(int x, int y) const { return cells[y * width + x]; }
};

template <typename T> __attribute__((noinline)) T clamp(T value, T low, T high) {
  return value < low ? low : value > high ? high : value;
}

namespace unit0000 {

template <int Radius, typename T> struct Filter {
  static constexpr T weights[4] = {1, Radius, 2 * Radius, 3};
  static int calls;

  static T smooth(Grid<T> in, Grid<T> out, T limit) {
    T largest = 0;
    for (int y = Radius; y < in.height - Radius; ++y)
      for (int x = Radius; x < in.width - Radius; ++x) {
        T sum = 0;
        for (int step = -Radius; step <= Radius; ++step)
          sum += weights[step & 3] * (in.at(x + step, y) + in.at(x, y + step));
        out.at(x, y) = clamp<T>(sum / (4 * Radius + 2), -limit, limit);
        largest = sum > largest ? sum : largest;
      }
    ++calls;
    return largest;
  }

  static void histogram(Grid<T> in, unsigned *bins, int count) {
    for (int cell = 0; cell < in.width * in.height; ++cell)
      switch (int bin = clamp<int>(in.cells[cell] / Radius, -1, count)) {
      case -1: ++calls; break;
      case 0: bins[0] += 2; break;
      default: ++bins[bin % count];
      }
  }
};

template <int Radius, typename T> int Filter<Radius, T>::calls;

#define ONE(RADIUS) \
  template struct Filter<RADIUS, float>; \
  template struct Filter<RADIUS, double>; \
  template struct Filter<RADIUS, long>;
#define FIVE(FIRST) ONE(FIRST) ONE(FIRST + 1) ONE(FIRST + 2) ONE(FIRST + 3) ONE(FIRST + 4)
FIVE(1) FIVE(6) FIVE(11) FIVE(16)

} // namespace unit0000
