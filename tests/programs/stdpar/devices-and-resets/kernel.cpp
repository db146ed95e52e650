int launches;

__global__ void count_launch() { launches++; }
