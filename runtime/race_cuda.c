// The race for CUDA. Every call goes to the driver, which leaves alone the error that the program has yet to read.

#define _GNU_SOURCE
#define STOPWATCHES hetlink_cuda_stopwatches_1
#include "driver.h"
#include "race/events.h"

int cuCtxGetDevice(int *device);
int cuCtxGetId(void *context, uint64_t *id);
int cuEventCreate(void **event, unsigned flags);
int cuEventElapsedTime(float *milliseconds, void *start, void *end);
int cuEventRecord(void *event, void *stream);
int cuStreamIsCapturing(void *stream, int *status);
int cuThreadExchangeStreamCaptureMode(int *mode);

static int current_device(void) {
  int device;
  return DRIVER_ERROR(cuCtxGetDevice, &device) ? -1 : device;
}

static bool enter_runtime(struct place *place) {
  place->device = current_device();
  return place->device >= 0 && !DRIVER_ERROR(cuCtxGetId, nullptr, &place->context);
}

static void leave_runtime(void) {}

static int exchange_capture_mode(int *mode) { return DRIVER_ERROR(cuThreadExchangeStreamCaptureMode, mode); }

static int get_capture_status(void *stream, int *status) { return DRIVER_ERROR(cuStreamIsCapturing, stream, status); }

static int create_event(void **event) { return DRIVER_ERROR(cuEventCreate, event, 0); }

static int record_event(void *event, void *stream) { return DRIVER_ERROR(cuEventRecord, event, stream); }

static int get_elapsed_time(float *milliseconds, void *start, void *end) {
  return DRIVER_ERROR(cuEventElapsedTime, milliseconds, start, end);
}

[[gnu::noinline]] uint32_t __hetlink_race_cuda_begin(struct lap *lap, const struct contest *contest, uint32_t passed,
                                                     uint64_t size, void *stream, const struct launch *launch) {
  lap->stream = stream;
  lap->launch = launch;
  return choose(lap, contest, passed, size, current_device(), true);
}

void __hetlink_race_cuda_end(struct lap *lap, int error) {
  if (lap->race)
    end_timed_lap(lap, error);
}
