// Conway's Game of Life: a collapse nest over bytes, on a board that owns its buffers.
// Arguments: WIDTH HEIGHT GENERATIONS
#include "workload.h"

#include <vector>

class Board {
public:
  Board(int width, int height) : width_(width), height_(height), cells_(width * height), scratch_(width * height) {
    for (int y = 1; y < height - 1; y++)
      for (int x = 1; x < width - 1; x++)
        cells_[y * width + x] = next_random() % 3 == 0;
  }

  void evolve(int generations) {
    uint8_t *first = cells_.data(), *second = scratch_.data();
#pragma omp target data map(first[0 : cells_.size()], second[0 : cells_.size()])
    for (int generation = 0; generation < generations; generation++) {
      step(cells_.data(), scratch_.data(), width_, height_);
      cells_.swap(scratch_);
    }
  }

  const std::vector<uint8_t> &cells() const { return cells_; }

private:
  static void step(const uint8_t *now, uint8_t *next, int width, int height) {
#pragma omp target teams distribute parallel for collapse(2)
    for (int y = 1; y < height - 1; y++)
      for (int x = 1; x < width - 1; x++) {
        const uint8_t *cell = now + y * width + x, *above = cell - width, *below = cell + width;
        int neighbours = above[-1] + above[0] + above[1] + cell[-1] + cell[1] + below[-1] + below[0] + below[1];
        next[y * width + x] = neighbours == 3 || (neighbours == 2 && *cell);
      }
  }

  int width_, height_;
  std::vector<uint8_t> cells_, scratch_;
};

int main(int argc, char **argv) {
  Board board(integer_argument(argc, argv, 1), integer_argument(argc, argv, 2));
  board.evolve(integer_argument(argc, argv, 3));
  print_checksum(board.cells().data(), board.cells().size());
}
