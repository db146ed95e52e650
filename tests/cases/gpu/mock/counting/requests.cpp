#include "requests.h"

#include <algorithm>

namespace mock::inline counting {
namespace {

constexpr unsigned bank_count = 32, bank_bytes = 4, tags_per_cycle = 4;

// A few values, in the order in which they were first added.
class SmallSet {
 public:
  bool add(Word value) {
    if (size && values[size - 1] == value) return false;
    if (value <= highest && std::ranges::count(*this, value)) return false;
    highest = std::max(highest, value);
    values[size++] = value;
    return true;
  }
  const Word *begin() const { return values.data(); }
  const Word *end() const { return values.data() + size; }

  unsigned size = 0;

 private:
  ForEachLane<Word> values;
  Word highest = 0;
};

}  // namespace

// The addresses that a warp's lanes give to one instruction.
struct Requests::Request {
  Request(const Warp &warp, const Instruction &instruction, unsigned input, Space stated, Lanes lanes, unsigned size)
      : lanes(lanes), size(size), space(stated) {
    const Word *bases = warp[instruction.inputs()[input]];
    Word window = (bases[std::countr_zero(lanes)] + instruction.offsets[input]) / window_size;
    for (Space windowed : {Space::shared, Space::local, Space::parameter})
      if (stated == Space::generic && window == window_of(windowed) / window_size) space = windowed;
    Word mask = space > Space::global ? window_size - 1 : ~Word(0);
    for_each_lane(lanes, [&](unsigned lane) { addresses[lane] = (bases[lane] + instruction.offsets[input]) & mask; });
  }

  SmallSet distinct(unsigned bytes, Lanes among = ~Lanes(0)) const {
    SmallSet found;
    for_each_lane(lanes & among, [&](unsigned lane) { found.add(addresses[lane] / bytes); });
    return found;
  }

  // The most lanes that have one address, among those in a range of addresses.
  unsigned most_at_one_address(Word start = 0, Word bytes = -1) const {
    unsigned most = 0;
    for (Word address : distinct(1)) {
      unsigned count = 0;
      for_each_lane(lanes, [&](unsigned lane) { count += addresses[lane] == address; });
      if (address - start < bytes) most = std::max(most, count);
    }
    return most;
  }

  // Whether each lane has the address of the one at this distance.
  bool is_paired(unsigned distance) const {
    bool is_same = true;
    for_each_lane(lanes, [&](unsigned lane) {
      is_same &= !(lanes & lane_bit(lane ^ distance)) || addresses[lane] == addresses[lane ^ distance];
    });
    return is_same;
  }

  struct Wavefronts {
    unsigned total = 0, conflicts = 0;
  };

  // Lanes are served in groups that ask for 128 bytes, or twice as many if they pair up. A group takes a wavefront for
  // each address in its busiest bank.
  Wavefronts wavefronts() const {
    unsigned width = std::max(size, bank_bytes), group = bank_count * bank_bytes / width;
    if (width > bank_bytes && (is_paired(1) || is_paired(2))) group *= 2;
    Wavefronts found;
    for (unsigned first = 0; first < most_lanes && lanes >> first; first += group) {
      std::array<uint8_t, bank_count> in_bank{};
      for (Word element : distinct(width, low_bits(group) << first))
        in_bank[element * width / bank_bytes % bank_count]++;
      unsigned most = std::ranges::max(in_bank);
      found.total += most;
      found.conflicts += most - (most > 0);
    }
    return found;
  }

  Lanes lanes;
  unsigned size;
  Space space;
  ForEachLane<Word> addresses;
};

Service Requests::serve(const Warp &warp, const Instruction &instruction, const Cost &cost, Lanes lanes,
                        uint32_t &warp_fetches) {
  if (cost.role == Role::starts_copy) {
    unsigned size = warp[instruction.inputs()[2]][std::countr_zero(lanes)];
    unsigned writing = serve_shared({warp, instruction, 0, Space::shared, lanes, size}, cost).wavefronts;
    // A lane that only fills with zeros reads nothing.
    if (instruction.input_count() > 3)
      for_each_lane(lanes,
                    [&](unsigned lane) { lanes &= ~(Lanes(!uint32_t(warp[instruction.inputs()[3]][lane])) << lane); });
    if (!lanes) return {writing};
    Service service = serve_global(warp, {warp, instruction, 1, Space::global, lanes, size}, cost, warp_fetches);
    service.wavefronts += writing;
    return service;
  }
  Request request(warp, instruction, 0, instruction.space, lanes, instruction.size);
  if (request.space == Space::shared) return serve_shared(request, cost);
  if (request.space <= Space::global) return serve_global(warp, request, cost, warp_fetches);
  // Local memory interleaves its lanes' words.
  unsigned wavefronts = round_up(request.size, bank_bytes) / bank_bytes;
  counts.global_wavefronts += wavefronts;
  return {wavefronts};
}

// Here and in global memory, `ptxas` combines a warp's integer atomics if all have one address.
Service Requests::serve_shared(const Request &request, const Cost &cost) {
  auto [wavefronts, conflicts] = request.wavefronts();
  if (cost.role == Role::updates && !cost.adds_one && request.distinct(1).size > 1)
    wavefronts = std::max(wavefronts, request.most_at_one_address());
  if (cost.role == Role::updates) wavefronts *= 2;
  counts.shared_wavefronts += wavefronts;
  counts.bank_conflicts += conflicts;
  return {wavefronts};
}

Service Requests::serve_global(const Warp &warp, const Request &request, const Cost &cost, uint32_t &warp_fetches) {
  bool reads = cost.role != Role::stores, writes = cost.role == Role::stores || cost.role == Role::updates;
  SmallSet sectors = request.distinct(sector_bytes), touched_lines = request.distinct(line_bytes);
  unsigned fetched = 0;
  for (Word number : sectors) {
    Line &line = line_at(number * sector_bytes);
    Sector &sector = line.sectors[number % line.sectors.size()];
    line.allocation->touched += !sector.is_read && !sector.is_written;
    line.allocation->read += reads && !std::exchange(sector.is_read, true);
    line.allocation->written += writes && !std::exchange(sector.is_written, true);
    fetched += !writes && fetches(warp, sector, warp_fetches);
  }
  if (cost.role == Role::updates) {
    bool is_combined = !cost.adds_floats && request.distinct(1).size == 1;
    for (Word number : touched_lines)
      line_at(number * line_bytes).atomic_turns +=
          is_combined ? 1 : request.most_at_one_address(number * line_bytes, line_bytes);
  }

  unsigned wavefronts = std::max(request.wavefronts().total, touched_lines.size / tags_per_cycle);
  counts.global_requests++;
  counts.global_sectors += sectors.size;
  counts.global_wavefronts += wavefronts;
  counts.fetches += fetched > 0;
  counts.fetched_sectors += fetched;
  counts.stored_sectors += writes ? sectors.size : 0;
  return {wavefronts, true, writes || fetched > 0};
}

bool Requests::fetches(const Warp &warp, Sector &sector, uint32_t &warp_fetches) {
  uint64_t warps = warp.block.warps.size(), first_warp = warp.block.number * warps, reader = first_warp + warp.index;
  bool is_cached = sector.reader - first_warp < warps;
  if (sector.reader == reader) {
    double bytes_since = double(warp_fetches - sector.read_at) * sector_bytes * residence.resident_warps;
    is_cached = bytes_since + grid.launch.occupancy.shared_bytes * residence.resident_blocks < first_level_bytes;
    evicted_sectors += !is_cached && bytes_since * residence.busy_multiprocessors > second_level_bytes;
  }
  warp_fetches += !is_cached;
  sector.reader = reader;
  sector.read_at = warp_fetches;
  return !is_cached;
}

Requests::Line &Requests::line_at(Word address) {
  Line &line = lines[address / line_bytes];
  if (line.allocation) return line;
  // The interpreter is about to reject an access that is in no region.
  const Region *region = grid.memory.find(address);
  line.allocation = &allocations[region ? region->start : 0];
  line.allocation->sectors = region ? round_up(region->size, sector_bytes) / sector_bytes : 0;
  return line;
}

Footprint Requests::footprint() const {
  double scale = residence.blocks / counts.blocks;
  Footprint footprint{.memory_sectors = evicted_sectors * scale};
  for (auto &[start, allocation] : allocations) {
    auto scaled = [&](double sectors) { return std::min(sectors * scale, allocation.sectors); };
    footprint.distinct_sectors += scaled(allocation.touched);
    footprint.read_sectors += scaled(allocation.read);
    footprint.memory_sectors += scaled(allocation.read) + scaled(allocation.written);
  }
  for (auto &[number, line] : lines)
    footprint.atomic_turns = std::max(footprint.atomic_turns, line.atomic_turns * scale);
  return footprint;
}

}  // namespace mock::inline counting
