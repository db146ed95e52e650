// PageRank by power iteration: a sparse matrix-vector product in compressed rows of uneven length.
// Arguments: PAGES ITERATIONS
#include "workload.h"

#include <utility>
#include <vector>

struct SparseMatrix {
  std::vector<int> row_starts{0}, columns;
  std::vector<double> values;
};

static SparseMatrix random_links(int pages) {
  SparseMatrix links;
  std::vector<int> outgoing(pages);
  for (int page = 0; page < pages; page++) {
    for (int incoming = 1 + next_random() % 30; incoming > 0; incoming--) {
      links.columns.push_back(next_random() % pages);
      outgoing[links.columns.back()]++;
    }
    links.row_starts.push_back(links.columns.size());
  }
  for (int source : links.columns)
    links.values.push_back(1.0 / outgoing[source]);
  return links;
}

static std::vector<double> page_rank(const SparseMatrix &links, double damping, int iterations) {
  int pages = links.row_starts.size() - 1, link_count = links.columns.size();
  const int *starts = links.row_starts.data(), *columns = links.columns.data();
  const double *values = links.values.data();
  std::vector<double> first(pages, 1.0 / pages), second(pages);
  double *rank = first.data(), *next = second.data();

#pragma omp target data map(to : starts[0 : pages + 1], columns[0 : link_count], values[0 : link_count])               \
    map(rank[0 : pages], next[0 : pages])
  for (int iteration = 0; iteration < iterations; iteration++) {
#pragma omp target teams distribute parallel for
    for (int page = 0; page < pages; page++) {
      double sum = 0;
      for (int link = starts[page]; link < starts[page + 1]; link++)
        sum += values[link] * rank[columns[link]];
      next[page] = (1 - damping) / pages + damping * sum;
    }
    std::swap(rank, next);
  }
  return {rank, rank + pages};
}

int main(int argc, char **argv) {
  SparseMatrix links = random_links(integer_argument(argc, argv, 1));
  std::vector<double> rank = page_rank(links, 0.85, integer_argument(argc, argv, 2));
  print_checksum(rank.data(), rank.size() * sizeof(double));
}
