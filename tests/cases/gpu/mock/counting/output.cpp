// Writes a launch's counts as one line of JSON.

#include <cstdio>

#include "counts.h"

namespace mock::inline counting {

void write_counts(const char *path, const Launch &launch, const Counts &counts, const Footprint &footprint) {
  Residence residence(launch);
  double scale = residence.blocks / counts.blocks;
  const std::pair<const char *, double> fields[] = {
      {"blocks", residence.blocks},
      {"counted_blocks", counts.blocks},
      {"threads", volume_of(launch.block)},
      {"registers", launch.occupancy.registers},
      {"local_bytes", launch.occupancy.local_bytes},
      {"shared_bytes", launch.occupancy.shared_bytes},
      {"multiprocessors", residence.busy_multiprocessors},
      {"resident_warps", residence.resident_warps},
      {"instructions", counts.instructions * scale},
      {"integer_instructions", counts.on_unit[size_t(Unit::integer)] * scale},
      {"double_instructions", counts.on_unit[size_t(Unit::double_precision)] * scale},
      {"special_instructions", counts.on_unit[size_t(Unit::special)] * scale},
      {"global_requests", counts.global_requests * scale},
      {"global_sectors", counts.global_sectors * scale},
      {"global_wavefronts", counts.global_wavefronts * scale},
      {"fetched_sectors", counts.fetched_sectors * scale},
      {"stored_sectors", counts.stored_sectors * scale},
      {"distinct_sectors", footprint.distinct_sectors},
      {"read_sectors", footprint.read_sectors},
      {"memory_sectors", footprint.memory_sectors},
      {"shared_wavefronts", counts.shared_wavefronts * scale},
      {"bank_conflicts", counts.bank_conflicts * scale},
      {"barriers", counts.barriers * scale},
      {"atomic_turns", footprint.atomic_turns},
      {"loads_in_flight", counts.loads_in_flight()},
      {"mean_path_cycles", counts.paths.cycles / counts.blocks},
      {"mean_round_trips", counts.paths.round_trips / counts.blocks},
      {"longest_path_cycles", counts.longest_path.cycles},
      {"longest_round_trips", counts.longest_path.round_trips},
  };

  std::FILE *file = std::fopen(path, "a");
  if (!file) reject("the file that MOCK_GPU_COUNTS names cannot be written");
  std::string_view kernel = launch.kernel->code->name;
  auto [microseconds, bound] = estimate_time(launch, counts, footprint);
  std::fprintf(file, R"({"kernel": "%.*s", "microseconds": %.2f, "bound": "%s")", int(kernel.size()), kernel.data(),
               microseconds, bound);
  for (auto [name, value] : fields) std::fprintf(file, R"(, "%s": %.12g)", name, value);
  std::fputs("}\n", file);
  std::fclose(file);
}

}  // namespace mock::inline counting
