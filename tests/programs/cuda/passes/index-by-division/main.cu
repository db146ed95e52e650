// Each thread finds its coordinates with / and %, by sizes that are known only at run time.
// targets: cuda cuda-rdc hip hip-rdc
// flags: -g
#include "../../helpers.h"

struct Shape {
  int width, height;
};

// applied: division in label: a value from the member at byte 0 of argument 2
// applied: division in label: an expression of
// sass-lacks: label: MUFU.RCP
// sass-lacks: label: I2F
__global__ void label(int *cells, Shape shape, int count) {
  for (int i = thread_index(); i < count; i += 16) {
    int x = i % shape.width, y = i / shape.width % shape.height, z = i / (shape.width * shape.height);
    cells[i] = 10000 * z + 100 * y + x;
  }
}

int main() {
  int *cells = sequence(105);
  label<<<2, 8>>>(cells, Shape{opaque(3), opaque(7)}, opaque(105));
  show("cells", cells, 105);
}
