// Keeps the data of OpenMP launches on the device, and copies it only when the other side needs it.
//
// A launch that would have made a mapping finds one that we hold, and so copies nothing. The host tells us before it
// touches memory, and has us release everything before it runs other code or meets another thread.

#define _GNU_SOURCE
#include "kept.h"
#include "maps.h"

typedef void transfer(void *ident, int64_t device, int count, const uintptr_t *bases, const uintptr_t *begins,
                      const uint64_t *sizes, const uint64_t *types, void *names, void *mappers);
transfer __tgt_target_data_begin_mapper, __tgt_target_data_end_mapper, __tgt_target_data_update_mapper;
void *omp_target_alloc(size_t size, int device);
void omp_target_free(void *memory, int device);

// After `MAX_PIECES` copies of parts of a buffer, the rest comes back at once.
enum { MAX_BUFFERS = 128, MAX_PIECES = 8 };

struct buffer {
  struct span whole;
  // The part that is up to date on the host. The device has the rest.
  struct span on_host;
  // The part of that which is out of date on the device.
  struct span only_on_host;
  uintptr_t base;
  uint32_t pieces;
  bool is_in_launch;
};

static thread_local struct {
  uint32_t count;
  int device;
  // How many bytes the device has been seen to have room for, and not to.
  uint64_t fits, too_much;
  struct buffer buffers[MAX_BUFFERS];
} kept;

// What the pass has found out about one slot of a launch.
struct section {
  // Bit 0: the kernel may write through this parameter. Bit n + 1: or through the pointer in word n of its target.
  uint64_t written;
  uint64_t flags;
};

enum { MAY_BE_KEPT = 1 };

#define EACH_BUFFER(buffer) for (struct buffer *buffer = kept.buffers + kept.count; buffer-- != kept.buffers;)
#define EACH_SLOT(slot) for (uint32_t slot = 0; slot < maps->count; slot++)

[[gnu::noinline]] static void ask(transfer *runtime, uintptr_t base, struct span span, uint64_t type) {
  if (!is_empty(span))
    runtime(nullptr, kept.device, 1, &base, &span.low, &(uint64_t){size_of(span)}, &type, nullptr, nullptr);
}

[[gnu::noinline]] static void bring_back(struct buffer *buffer, struct span wanted) {
  struct span had = buffer->on_host;
  if (includes(had, wanted))
    return;
  if (++buffer->pieces > MAX_PIECES)
    wanted = buffer->whole;
  if (is_empty(had))
    had = (struct span){wanted.low, wanted.low};
  ask(__tgt_target_data_update_mapper, buffer->base, (struct span){wanted.low, had.low}, FROM);
  ask(__tgt_target_data_update_mapper, buffer->base, (struct span){had.high, wanted.high}, FROM);
  buffer->on_host = hull(had, wanted);
}

[[gnu::noinline]] static void discard(struct buffer *buffer) {
  ask(__tgt_target_data_end_mapper, buffer->base, buffer->whole, 0);
  *buffer = kept.buffers[--kept.count];
}

static void release(struct buffer *buffer) {
  bring_back(buffer, buffer->whole);
  discard(buffer);
}

[[gnu::noinline]] void __hetlink_resident_release(void) {
  EACH_BUFFER(buffer) release(buffer);
  kept.fits = 0;
}

// The program ends, and nothing can read the host's memory again.
[[gnu::noinline]] void __hetlink_resident_abandon(void) { EACH_BUFFER(buffer) discard(buffer); }

static void touch(struct buffer *buffer, struct span part, enum mode mode) {
  // Two small parts that are far apart, such as a source and a probe, are not worth all that lies between them.
  struct span had = buffer->on_host;
  if (!is_empty(had) && size_of(hull(had, part)) / 2 > size_of(had) + size_of(part) && buffer->pieces < MAX_PIECES) {
    if (mode == READ) {
      buffer->pieces++;
      return ask(__tgt_target_data_update_mapper, buffer->base, part, FROM);
    }
    if (is_empty(buffer->only_on_host))
      buffer->on_host = (struct span){};
  }
  if (mode == OVERWRITE && (is_empty(buffer->on_host) || includes(part, buffer->on_host)))
    buffer->on_host = part;
  bring_back(buffer, part);
  if (mode != READ)
    buffer->only_on_host = hull(buffer->only_on_host, part);
}

[[gnu::noinline]] void __hetlink_resident_touch(const void *start, uint64_t size, enum mode mode,
                                                const struct stride *strides, uint32_t depth) {
  struct span touched = swept(start, size, strides, depth);
  EACH_BUFFER(buffer) if (meet(buffer->whole, touched)) touch(buffer, common(buffer->whole, touched), mode);
}

[[gnu::noinline]] void __hetlink_resident_free(void *block) {
  if (!kept.count)
    return;
  struct span freed = freed_block(block);
  EACH_BUFFER(buffer) {
    if (freed.low && includes(freed, buffer->whole))
      discard(buffer);
    else if (meet(freed, buffer->whole))
      release(buffer);
  }
}

static struct span span_of(const struct maps *maps, uint32_t slot) {
  return span_at(maps->begins[slot], maps->sizes[slot]);
}

// Whether the runtime would translate this address through a mapping, which also answers for those from its base.
static bool translates(uintptr_t base, struct span mapping, uintptr_t address) {
  return (base <= address || mapping.low <= address) && address < mapping.high;
}

static bool points_into(const struct maps *maps, uint32_t slot, uint32_t target) {
  return slot != target && !(maps->types[slot] & LITERAL) &&
         translates(maps->bases[target], span_of(maps, target), maps->begins[slot]);
}

static bool are_twins(const struct maps *maps, uint32_t one, uint32_t other) {
  return maps->bases[one] == maps->bases[other] && maps->begins[one] == maps->begins[other] &&
         maps->sizes[one] == maps->sizes[other] && !((maps->types[one] ^ maps->types[other]) & ~(PARAMETER | IMPLICIT));
}

// Whether a slot makes a mapping that only its twins share, and that no pointer is attached in or lastingly attached to.
static bool stands_alone(const struct maps *maps, uint32_t slot) {
  EACH_SLOT(other) {
    if (overlaps(maps, other, maps->begins[slot], maps->sizes[slot]) && !are_twins(maps, slot, other))
      return false;
    if (maps->types[other] & ATTACH &&
        (meet(span_at(maps->bases[other], sizeof(void *)), span_of(maps, slot)) ||
         (points_into(maps, other, slot) && omp_get_mapped_ptr((void *)maps->bases[other], kept.device))))
      return false;
  }
  return true;
}

// Whether the kernel may write through the device's copy of the pointer at this address.
static bool is_written_through(const struct maps *maps, const struct section *sections, uintptr_t pointer) {
  EACH_SLOT(holder) {
    if (!overlaps(maps, holder, pointer, sizeof(void *)))
      continue;
    EACH_SLOT(other) if (maps->types[other] & (PARAMETER | ATTACH) && points_into(maps, other, holder)) return true;
    uintptr_t offset = pointer - maps->bases[holder];
    return !(maps->types[holder] & PARAMETER) || offset % 8 || offset / 8 >= 63 ||
           sections[holder].written >> (offset / 8 + 1) & 1;
  }
  return false;
}

static bool is_written(const struct maps *maps, const struct section *sections, uint32_t slot) {
  EACH_SLOT(other) {
    if ((other == slot || points_into(maps, other, slot)) &&
        (maps->types[other] & ATTACH ? is_written_through(maps, sections, maps->bases[other])
                                     : sections[other].written & 1))
      return true;
  }
  return false;
}

static bool is_same(const struct buffer *buffer, const struct maps *maps, uint32_t slot) {
  return buffer->base == maps->bases[slot] && buffer->whole.low == maps->begins[slot] &&
         size_of(buffer->whole) == maps->sizes[slot];
}

// Whether a slot is a pointer to nothing that is mapped. The runtime then looks at the next mapping above it.
static bool is_stray(const struct maps *maps, uint32_t slot) {
  if (maps->sizes[slot] || maps->types[slot] & LITERAL || !maps->begins[slot])
    return false;
  EACH_SLOT(other) if (overlaps(maps, other, maps->begins[slot], 1)) return false;
  return !omp_get_mapped_ptr((void *)maps->begins[slot], kept.device);
}

// Whether a launch that does not map the buffer as it is would notice its mapping, or use the host's copy.
static bool is_noticed(const struct buffer *buffer, const struct maps *maps) {
  EACH_SLOT(slot) {
    if (translates(buffer->base, buffer->whole, maps->begins[slot]) ||
        overlaps(maps, slot, buffer->whole.low, size_of(buffer->whole)) ||
        (maps->types[slot] & ATTACH && meet(span_at(maps->bases[slot], sizeof(void *)), buffer->whole)) ||
        is_stray(maps, slot))
      return true;
  }
  return false;
}

static void release_conflicts(const struct maps *maps, const struct section *sections) {
  EACH_BUFFER(buffer) {
    buffer->is_in_launch = false;
    EACH_SLOT(slot) {
      if (sections && sections[slot].flags & MAY_BE_KEPT && is_same(buffer, maps, slot) && stands_alone(maps, slot))
        buffer->is_in_launch = true;
    }
    if (!buffer->is_in_launch && is_noticed(buffer, maps))
      release(buffer);
  }
}

// Buffers that this launch does not use stay only if the device has room for all that it will hold, twice over.
static void make_room(const struct maps *maps) {
  uint64_t idle = 0, total = 0;
  EACH_BUFFER(buffer) idle += buffer->is_in_launch ? 0 : size_of(buffer->whole);
  EACH_SLOT(slot) total += maps->types[slot] & (LITERAL | ATTACH) ? 0 : maps->sizes[slot];
  total += idle;
  if (!idle || total <= kept.fits)
    return;
  if (!kept.too_much || total < kept.too_much) {
    void *room = omp_target_alloc(total, kept.device);
    if (room) {
      omp_target_free(room, kept.device);
      kept.fits = total;
      return;
    }
    kept.too_much = total;
  }
  EACH_BUFFER(buffer) if (!buffer->is_in_launch) release(buffer);
}

// The buffer for a slot, which is mapped now if the launch would have mapped it afresh. Null if there can be none.
static struct buffer *buffer_for(const struct maps *maps, uint32_t slot) {
  EACH_BUFFER(buffer) if (buffer->is_in_launch && is_same(buffer, maps, slot)) return buffer;
  struct span whole = span_of(maps, slot);
  if (maps->sizes[slot] < MIN_KEPT_BYTES || kept.count == MAX_BUFFERS || !outlives_frames(whole) ||
      omp_get_mapped_ptr((void *)whole.low, kept.device) || !stands_alone(maps, slot))
    return nullptr;

  // An implicit map makes do with a mapping of some later part, and shared memory has no copy of its own.
  uint64_t type = maps->types[slot] & IMPLICIT;
  ask(__tgt_target_data_begin_mapper, maps->bases[slot], whole, type);
  uintptr_t mapped = (uintptr_t)omp_get_mapped_ptr((void *)whole.low, kept.device);
  if (!mapped || mapped == whole.low) {
    ask(__tgt_target_data_end_mapper, maps->bases[slot], whole, type);
    return nullptr;
  }
  kept.buffers[kept.count] = (struct buffer){whole, whole, whole, maps->bases[slot], 0, true};
  return &kept.buffers[kept.count++];
}

// Does what a fresh map of this type would seem to. Writes to data that is not mapped `from` must vanish.
static void prepare(struct buffer *buffer, uint64_t type, bool is_written) {
  if (is_written && !(type & FROM))
    bring_back(buffer, buffer->whole);
  if (type & TO) {
    ask(__tgt_target_data_update_mapper, buffer->base, buffer->only_on_host, TO);
    buffer->only_on_host = (struct span){};
  }
  if (is_written && type & FROM) {
    buffer->on_host = buffer->only_on_host = (struct span){};
    buffer->pieces = 0;
  } else if (is_written) {
    buffer->only_on_host = buffer->whole;
  }
}

// Whether this is a device with memory of its own. Buffers are kept on one device at a time.
static bool turn_to_device(int64_t number) {
  int device = number == -1 ? omp_get_default_device() : (int)number;
  if (device != kept.device) {
    __hetlink_resident_release();
    kept.device = device;
    kept.too_much = 0;
  }
  return device >= 0 && device < omp_get_initial_device();
}

[[gnu::noinline]] void __hetlink_resident_launch(int64_t device, const struct maps *maps, const struct section *sections) {
  if (!turn_to_device(device))
    return;
  release_conflicts(maps, sections);
  make_room(maps);
  EACH_SLOT(slot) {
    struct buffer *buffer = sections[slot].flags & MAY_BE_KEPT ? buffer_for(maps, slot) : nullptr;
    if (buffer)
      prepare(buffer, maps->types[slot], is_written(maps, sections, slot));
  }
}

// The program is about to map, unmap or update data itself.
[[gnu::noinline]] void __hetlink_resident_transfer(int64_t device, uint32_t count, const uintptr_t *bases,
                                                   const uintptr_t *begins, const uint64_t *sizes,
                                                   const uint64_t *types, uint32_t allocates) {
  struct maps maps = {0, count, bases, begins, sizes, types};
  if (!turn_to_device(device))
    return;
  release_conflicts(&maps, nullptr);
  if (allocates) {
    make_room(&maps);
    kept.fits = 0;
  }
}
