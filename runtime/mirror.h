// Cuts short a copy to the device when an earlier copy has made the two ranges equal, and neither has been written since.
// It still copies one byte, so it waits for the device and reports errors as it would have.
//
// CUDA and HIP share this. The file that includes it defines NAMED, `allocation_at`, `can_ask_driver` and `copy_memory`.

#include "hooks.h"
#include "kept.h"

enum { MAX_MIRRORS = 32, TO_DEVICE = 1, TO_HOST = 2 };

static thread_local struct {
  uint32_t count;
  struct mirror {
    struct span host, device;
  } all[MAX_MIRRORS];
} mirrors;

static void forget(struct span written) {
  for (struct mirror *mirror = mirrors.all + mirrors.count; mirror-- != mirrors.all;)
    if (meet(mirror->host, written) || meet(mirror->device, written))
      *mirror = mirrors.all[--mirrors.count];
}

[[gnu::noinline]] void NAMED(release)(void) { mirrors.count = 0; }

[[gnu::noinline]] void NAMED(abandon)(void) { mirrors.count = 0; }

[[gnu::noinline]] void NAMED(hook)(const void *stream, enum hook hook) {
  if (mirrors.count && is_hooked(stream, hook))
    mirrors.count = 0;
}

[[gnu::noinline]] void NAMED(touch)(const void *start, uint64_t size, enum mode mode, const struct stride *strides,
                                    uint32_t depth) {
  if (mode != READ)
    forget(swept(start, size, strides, depth));
}

[[gnu::noinline]] void NAMED(free)(void *block) {
  if (mirrors.count)
    forget(freed_block(block));
}

static struct span device_memory_at(uintptr_t address) {
  struct range range = can_ask_driver() ? allocation_at(address) : (struct range){};
  return (struct span){range.begin, range.end};
}

// A kernel may write through this pointer. Unless it is known to start an allocation, it may be the end of another.
[[gnu::noinline]] void NAMED(written)(const void *pointer, uint32_t starts_allocation) {
  if (!mirrors.count || !pointer)
    return;
  uintptr_t address = (uintptr_t)pointer;
  struct span allocation = device_memory_at(address);
  forget(includes(allocation, span_at(address, 1)) ? allocation : EVERYTHING);
  if (!starts_allocation && allocation.low == address)
    forget(device_memory_at(address - 1));
}

static bool is_known(struct mirror wanted) {
  for (struct mirror *mirror = mirrors.all; mirror != mirrors.all + mirrors.count; mirror++)
    if (mirror->host.low == wanted.host.low && mirror->device.low == wanted.device.low && includes(mirror->host, wanted.host))
      return true;
  return false;
}

// Host memory that the driver takes for its own may have a second address, through which a kernel could write it.
static bool can_be_followed(struct mirror mirror) {
  return mirrors.count < MAX_MIRRORS && size_of(mirror.host) >= MIN_KEPT_BYTES && outlives_frames(mirror.host) &&
         includes(device_memory_at(mirror.device.low), mirror.device) && is_empty(device_memory_at(mirror.host.low));
}

[[gnu::noinline]] int NAMED(copy)(void *to, const void *from, size_t size, int kind) {
  struct span target = span_at((uintptr_t)to, size), source = span_at((uintptr_t)from, size);
  struct mirror mirror = kind == TO_DEVICE ? (struct mirror){source, target} : (struct mirror){target, source};
  if (kind == TO_DEVICE && size && is_known(mirror))
    return copy_memory(to, from, 1, kind);
  forget(target);
  // The host may be polling a kernel that still runs.
  if (kind != TO_DEVICE)
    forget(source);
  if (kind != TO_HOST && is_empty(device_memory_at(target.low)))
    forget(EVERYTHING);
  int error = copy_memory(to, from, size, kind);
  if (!error && (kind == TO_DEVICE || kind == TO_HOST) && can_be_followed(mirror))
    mirrors.all[mirrors.count++] = mirror;
  return error;
}
