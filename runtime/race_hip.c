// The race for HIP. A call that fails, or finds an event not ready, may replace the error that the program has yet to
// read. So nothing is timed while there is one, and any error of ours is cleared.

#define _GNU_SOURCE
#define STOPWATCHES hetlink_hip_stopwatches_1
#include "race/events.h"

int hipEventCreateWithFlags(void **event, unsigned flags);
int hipEventElapsedTime(float *milliseconds, void *start, void *end);
int hipEventRecord(void *event, void *stream);
int hipGetDevice(int *device);
int hipGetLastError(void);
int hipPeekAtLastError(void);
int hipStreamIsCapturing(void *stream, int *status);
int hipThreadExchangeStreamCaptureMode(int *mode);

// Stands in for the id of a context.
SHARED_BY_FILES _Atomic uint64_t hetlink_hip_resets_1;

void __hetlink_race_hip_forget_events(void) { hetlink_hip_resets_1++; }

// This fails only where there is no device, and the launch then fails with the same error.
static int current_device(void) {
  int device;
  return hipGetDevice(&device) ? -1 : device;
}

static bool enter_runtime(struct place *place) {
  place->context = hetlink_hip_resets_1;
  return !hipPeekAtLastError() && (place->device = current_device()) >= 0;
}

static void leave_runtime(void) { hipGetLastError(); }

static int exchange_capture_mode(int *mode) { return hipThreadExchangeStreamCaptureMode(mode); }

static int get_capture_status(void *stream, int *status) { return hipStreamIsCapturing(stream, status); }

static int create_event(void **event) { return hipEventCreateWithFlags(event, 0); }

static int record_event(void *event, void *stream) { return hipEventRecord(event, stream); }

static int get_elapsed_time(float *milliseconds, void *start, void *end) {
  return hipEventElapsedTime(milliseconds, start, end);
}

[[gnu::noinline]] uint32_t __hetlink_race_hip_begin(struct lap *lap, const struct contest *contest, uint32_t passed,
                                                    uint64_t size, void *stream, const struct launch *launch) {
  lap->stream = stream;
  lap->launch = launch;
  return choose(lap, contest, passed, size, current_device(), true);
}

void __hetlink_race_hip_end(struct lap *lap, int error) {
  if (lap->race)
    end_timed_lap(lap, error);
}
