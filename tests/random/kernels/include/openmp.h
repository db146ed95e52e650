// A buffer has one address for both sides. Unless it stays mapped, each launch copies it, and updates do nothing.
#include <math.h>

#define ON_DEVICE
#include "common.h"

#define PRAGMA(...) _Pragma(#__VA_ARGS__)
#define DEVICE_VARIABLE(type, name, value) type name = value; PRAGMA(omp declare target to(name))
#define SET_ON_DEVICE(name, ...) name = (__VA_ARGS__); PRAGMA(omp target update to(name))
#define WHILE_MAPPED(host) PRAGMA(omp target data map(host[0 : ALLOCATED]))

template <typename T> T *copy_on_device(T *host, bool stays_mapped) {
#pragma omp target enter data map(to : host[0 : ALLOCATED]) if (stays_mapped)
  return host;
}

template <typename T> void upload(T *, T *host) {
#pragma omp target update to(host[0 : ALLOCATED])
}

template <typename T> void download(T *host, T *) {
#pragma omp target update from(host[0 : ALLOCATED])
}

template <typename T> void release(T *host, T *) {
#pragma omp target exit data map(delete : host[0 : ALLOCATED])
  free(host);
}

// The order in which threads add to a floating-point total is open.
template <typename T> void show_total(T total) {
  if (can_run_alone || !T(0.5))
    show(&total, 1);
}
