// Drives the race's policy with scripted kernel times, once for each of many seeds, and prints a summary as JSON.
//
// Each argument is NAME=NUMBER, for a member of `script`, or MODEL:ACTUAL, for the speeds of one more variant.

#include "race/policy.h"
#include <math.h>
#include <string.h>

enum { SEEDS = 200 };

static struct {
  double launches, first, nanoseconds, timer_cost;
  // Each time is multiplied or divided by up to `1 + noise`, and a share of the launches takes ten times as long.
  double noise, spikes;
  // The last launch has `1 + drift` times the work of the first, and one in each `period` has `heavy` times the work.
  double drift, period, heavy;
  // The kernel's first launch, and each variant's, take so many launches' time more.
  double cold_kernel, cold_variant;
  // A bout's times are known so many launches late. After `flip` launches, each variant's speed is inverted.
  double delay, flip;
} script = {.launches = 1000, .nanoseconds = 1e6, .period = 1, .heavy = 1, .flip = INFINITY};

static float expected_speeds[MAX_VARIANTS] = {1};
static double actual_speeds[MAX_VARIANTS] = {1};
static uint32_t variant_count = 1;

static void read_argument(const char *argument) {
#define OPTION(name) sscanf(argument, #name "=%lf", &script.name) == 1
  if (OPTION(launches) || OPTION(first) || OPTION(nanoseconds) || OPTION(timer_cost) || OPTION(noise) ||
      OPTION(spikes) || OPTION(drift) || OPTION(period) || OPTION(heavy) || OPTION(cold_kernel) ||
      OPTION(cold_variant) || OPTION(delay) || OPTION(flip))
    return;
  if (sscanf(argument, "%f:%lf", &expected_speeds[variant_count], &actual_speeds[variant_count]) != 2)
    abort();
  variant_count++;
}

static double speed_of(uint32_t variant, long launch) {
  return launch < script.flip ? actual_speeds[variant] : 1 / actual_speeds[variant];
}

static uint32_t fastest_at(long launch) {
  uint32_t best = 0;
  for (uint32_t variant = 1; variant < variant_count; variant++)
    best = speed_of(variant, launch) > speed_of(best, launch) ? variant : best;
  return best;
}

// The original's time.
static double work_of(long launch, long seed) {
  double work = script.nanoseconds * (1 + script.drift * launch / script.launches);
  work *= (launch + seed) % (long)script.period ? 1 : script.heavy;
  work *= pow(1 + script.noise, 2 * drand48() - 1) * (drand48() < script.spikes ? 10 : 1);
  return work + (launch ? 0 : script.cold_kernel * script.nanoseconds);
}

struct outcome {
  bool has_found_winner;
  // The time in all, the original's, and what trials and timers added to the leader's.
  double time, stock_time, lost;
  long trials, timed;
};

static struct outcome simulate(long seed) {
  struct policy policy;
  struct outcome outcome = {};
  float times[STEPS];
  uint32_t warm = 1u << (int)script.first;
  long rest = 0, times_known_at = -1;
  srand48(seed);
  uint32_t entered = UINT32_MAX >> (MAX_VARIANTS - variant_count);
  start_policy(&policy, expected_speeds, entered, script.first, false, script.timer_cost);
  for (long launch = 0; launch < script.launches; launch++) {
    struct turn turn = {policy.leader, UNTIMED, 0};
    if (rest-- <= 0) {
      if (times_known_at >= 0 && launch > times_known_at)
        judge_bout(&policy, times), times_known_at = -1;
      turn = next_turn(&policy);
      rest = turn.rest;
    }
    double work = work_of(launch, seed), time = work / speed_of(turn.variant, launch);
    time += warm >> turn.variant & 1 ? 0 : script.cold_variant * script.nanoseconds;
    warm |= 1u << turn.variant;
    if (turn.step != UNTIMED)
      times[turn.step] = time, time += script.timer_cost, outcome.timed++;
    if (turn.step == AFTER)
      times_known_at = launch + script.delay;
    outcome.trials += turn.step == TRIAL;
    outcome.time += time;
    outcome.stock_time += work;
    outcome.lost += time - work / speed_of(policy.leader, launch);
  }
  outcome.has_found_winner = policy.leader == fastest_at(script.launches);
  return outcome;
}

int main(int count, char **arguments) {
  for (int index = 1; index < count; index++)
    read_argument(arguments[index]);
  double found = 0, speed = 0, worst_speed = INFINITY, lost = 0, most_lost = 0, trials = 0, timed = 0;
  for (long seed = 0; seed < SEEDS; seed++) {
    struct outcome outcome = simulate(seed);
    found += outcome.has_found_winner;
    speed += outcome.stock_time / outcome.time;
    worst_speed = fmin(worst_speed, outcome.stock_time / outcome.time);
    lost += outcome.lost / outcome.time;
    most_lost = fmax(most_lost, outcome.lost / outcome.time);
    trials += outcome.trials;
    timed += outcome.timed;
  }
  printf("{\"found\": %.3f, \"speed\": %.3f, \"worst_speed\": %.3f, \"lost\": %.4f, \"most_lost\": %.4f, "
         "\"trials\": %.1f, \"timed\": %.1f}\n",
         found / SEEDS, speed / SEEDS, worst_speed, lost / SEEDS, most_lost, trials / SEEDS, timed / SEEDS);
}
