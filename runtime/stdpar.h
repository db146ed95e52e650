// Gives each device the addresses of the host globals that its code uses. `src/offload/binding.rs` emits the calls.
// The file that includes this names the runtime, through API, SUPPORT and SHARED.

#include <pthread.h>
#include <stddef.h>
#include <stdio.h>

enum { MAX_DEVICES = 256, HOST_TO_DEVICE = 1, NON_BLOCKING = 1, RELAXED_CAPTURE = 2 };

int API(GetDevice)(int *device);
int API(ThreadExchangeStreamCaptureMode)(int *mode);
int API(StreamCreateWithFlags)(void **stream, unsigned flags);
int API(MemcpyToSymbolAsync)(const void *symbol, const void *from, size_t size, size_t offset, int kind, void *stream);
int API(StreamSynchronize)(void *stream);
int API(StreamDestroy)(void *stream);
int __cxa_atexit(void (*function)(void *), void *argument, void *library);
[[gnu::visibility("hidden")]] extern char __dso_handle;

// Neighbouring addresses, and where they go in a device variable.
struct copy {
  const void *variable, *addresses;
  size_t size, offset;
};

struct file {
  const struct copy *copies;
  size_t copy_count;
  struct file *next;
  bool is_bound[MAX_DEVICES];
};

// All files share one list, since a launch in one of them may run another's copy of a kernel.
[[gnu::weak]] struct file *SHARED(files);
[[gnu::weak]] pthread_mutex_t SHARED(lock) = PTHREAD_MUTEX_INITIALIZER;

static void remove_file(void *file) {
  pthread_mutex_lock(&SHARED(lock));
  struct file **link = &SHARED(files);
  while (*link != file)
    link = &(*link)->next;
  *link = (*link)->next;
  pthread_mutex_unlock(&SHARED(lock));
}

void SUPPORT(add_file)(struct file *file) {
  pthread_mutex_lock(&SHARED(lock));
  file->next = SHARED(files);
  SHARED(files) = file;
  pthread_mutex_unlock(&SHARED(lock));
  __cxa_atexit(remove_file, file, &__dso_handle);
}

// A stream of our own neither waits for the program's work nor joins a graph that it is capturing.
static int copy_addresses(const struct file *file) {
  int mode = RELAXED_CAPTURE;
  void *stream;
  API(ThreadExchangeStreamCaptureMode)(&mode);
  int error = API(StreamCreateWithFlags)(&stream, NON_BLOCKING);
  if (!error) {
    for (const struct copy *copy = file->copies; !error && copy != file->copies + file->copy_count; copy++)
      error = API(MemcpyToSymbolAsync)(copy->variable, copy->addresses, copy->size, copy->offset, HOST_TO_DEVICE, stream);
    error = error ? error : API(StreamSynchronize)(stream);
    API(StreamDestroy)(stream);
  }
  API(ThreadExchangeStreamCaptureMode)(&mode);
  return error;
}

// Runs before each launch. With no device, the launch itself reports the failure.
void SUPPORT(bind)(void) {
  int device;
  if (API(GetDevice)(&device))
    return;
  pthread_mutex_lock(&SHARED(lock));
  for (struct file *file = SHARED(files); file; file = file->next) {
    if (device < MAX_DEVICES && file->is_bound[device])
      continue;
    int error = copy_addresses(file);
    if (error)
      fprintf(stderr, "hetlink: cannot give device %d the addresses of host globals (error %d)\n", device, error);
    else if (device < MAX_DEVICES)
      file->is_bound[device] = true;
  }
  pthread_mutex_unlock(&SHARED(lock));
}

// Runs before a device is reset, which puts its variables back as they were.
void SUPPORT(unbind)(void) {
  int device;
  if (API(GetDevice)(&device) || device >= MAX_DEVICES)
    return;
  pthread_mutex_lock(&SHARED(lock));
  for (struct file *file = SHARED(files); file; file = file->next)
    file->is_bound[device] = false;
  pthread_mutex_unlock(&SHARED(lock));
}
