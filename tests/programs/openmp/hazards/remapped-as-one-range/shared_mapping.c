void map_range(int *begin, int count) {
#pragma omp target enter data map(to: begin[0:count])
}

void unmap_range(int *begin, int count) {
#pragma omp target exit data map(release: begin[0:count])
}
