// The assignment step of k-means: each point searches the centroids in a serial loop.
// Arguments: POINTS CENTROIDS REPEATS
#include "workload.h"

#include <cfloat>
#include <vector>

struct Point {
  float x, y;
};

static float squared_distance(Point a, Point b) { return (a.x - b.x) * (a.x - b.x) + (a.y - b.y) * (a.y - b.y); }

static void assign(const std::vector<Point> &cloud, const std::vector<Point> &centres, std::vector<int> &assignment) {
  const Point *points = cloud.data(), *centroids = centres.data();
  int *labels = assignment.data();
  int point_count = cloud.size(), centroid_count = centres.size();
#pragma omp target teams distribute parallel for map(to : points[0 : point_count], centroids[0 : centroid_count])     \
    map(from : labels[0 : point_count])
  for (int i = 0; i < point_count; i++) {
    float best_distance = FLT_MAX;
    int best = 0;
    for (int candidate = 0; candidate < centroid_count; candidate++) {
      float distance = squared_distance(points[i], centroids[candidate]);
      if (distance < best_distance) {
        best_distance = distance;
        best = candidate;
      }
    }
    labels[i] = best;
  }
}

static std::vector<Point> random_points(int count) {
  std::vector<Point> points(count);
  for (Point &point : points)
    point = {next_random() * 0x1p-32f, next_random() * 0x1p-32f};
  return points;
}

int main(int argc, char **argv) {
  std::vector<Point> points = random_points(integer_argument(argc, argv, 1));
  std::vector<Point> centroids = random_points(integer_argument(argc, argv, 2));
  int repeats = integer_argument(argc, argv, 3);

  std::vector<int> labels(points.size());
  for (int repeat = 0; repeat < repeats; repeat++)
    assign(points, centroids, labels);

  print_checksum(labels.data(), labels.size() * sizeof(int));
}
