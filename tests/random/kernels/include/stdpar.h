// Kernels use the host's own memory and variables. Without `--hipstdpar`, this is a serial program for the host.
#define ON_DEVICE
#define ON_HOST_TOO
#include "common.h"

#include "buffers.h"

#define DEVICE_VARIABLE(type, name, value) static type name = value;
#define SET_ON_DEVICE(name, ...) name = (__VA_ARGS__);
#define WHILE_MAPPED(host)

#ifndef __HIPSTDPAR__
template <typename Body> void for_each_index(int count, Body body) {
  for (int index = 0; index < count; index++)
    body(index);
}
#endif

template <typename T> T *copy_on_device(T *host, bool) { return host; }

template <typename T> void upload(T *, T *) {}

template <typename T> void download(T *, T *) {}

template <typename T> T element_on_device(T *host, T *, int index) { return host[index]; }

// Returns `wanted`, which a kernel writes over `initial`.
template <typename T> T read_back(T initial, T wanted) {
  static T mailbox;
  mailbox = initial;
  for_each_index(1, [=](int) { mailbox = wanted; });
  return mailbox;
}

template <typename T> void release(T *host, T *) { free(host); }
