// Decides which variant each launch of one race runs. It has no clock, no lock and no state but `struct policy`.
//
// The leader runs nearly every launch, untimed. Now and then a challenger gets a bout of four timed launches:
//
//     leader, leader, challenger, leader
//
// The trial is compared with its two neighbours, which cancels drift. The leader's three times show how much launches
// differ anyway, be it from noise or from their work. A sequential test adds up the bouts, and promotes or drops the
// challenger. A bout starts only when a small share of the time so far pays for what it is likely to lose.

#pragma once
#include "../environment.h"
#include "../race.h"

enum step { WARM_UP, BEFORE, TRIAL, AFTER, STEPS, UNTIMED = STEPS };

// The share of a kernel's time that trials and timers may lose.
static constexpr float BUDGET = 0.025f;
// An untried variant is expected to take this much longer than the model says.
static constexpr float MODEL_DOUBT = 1.2f;
// As gaps: the lead that a challenger needs, the least noise that is believed, and a win that needs no second bout.
static constexpr float HANDICAP = 0.01f, LEAST_NOISE = 0.01f, ROUT = 0.1f;
// In standard deviations: the most that one bout counts for, the sum that decides, and what a rout must reach.
static constexpr float MOST_EVIDENCE = 2.5f, VERDICT = 4.5f, ROUT_EVIDENCE = 6;

// A challenger that has not won after this many bouts is as good as the leader, at best.
enum { MAX_BOUTS = 64 };
// Dropped variants return after this many launches, and again whenever the count has grown by this factor.
enum { FIRST_RERUN = 4096, RERUN_GROWTH = 8 };
// Work often repeats with a short period. A challenger's bouts start 7, 13, 19... launches apart, to meet all of it.
enum { PHASES = 6 };

struct contestant {
  // Its likely time, as a multiple of the leader's.
  float ratio;
  // The sum of the evidence that it is slower than the leader.
  float evidence;
  uint8_t bouts;
  // Counts no further than 2.
  uint8_t runs;
  // Whether it lost the lead in a single bout, and has had none since.
  bool was_routed;
  // Where its next bout must start, from 1 to `PHASES`, or 0 for anywhere.
  uint8_t next_phase;
};

struct policy {
  uint64_t launches, next_rerun;
  // How many launches have their share in `savings`, and how many there had been when the last bout's last one began.
  uint64_t credited, bout_end;
  // In nanoseconds: what bouts may still lose, a launch of the leader (0 until one is timed), and timing one launch.
  float savings, typical, timer_cost;
  // The variance of the gap between two launches of the leader.
  float noise;
  // A bit for each variant: all that may run, and those that are neither the leader nor dropped.
  uint32_t entered, challengers;
  uint32_t leader, challenger;
  // The next step of the bout, if `is_in_bout`. The bout then lasts until `judge_bout`.
  uint32_t step;
  bool is_in_bout;
  struct contestant contestants[MAX_VARIANTS];
};

struct turn {
  uint32_t variant;
  enum step step;
  // So many more launches must run the leader, untimed, before `next_turn` is asked again.
  uint64_t rest;
};

// `entered` has the leader's bit too. A leader that `is_proven` meets no challenger until the first rerun.
[[maybe_unused]] COLD static void start_policy(struct policy *policy, const float *speeds, uint32_t entered,
                                               uint32_t leader, bool is_proven, float timer_cost) {
  *policy = (struct policy){.next_rerun = FIRST_RERUN, .timer_cost = timer_cost, .entered = entered, .leader = leader};
  policy->challengers = is_proven ? 0 : entered & ~(1u << leader);
  for (uint32_t left = entered; left; left &= left - 1) {
    uint32_t variant = __builtin_ctz(left);
    // The more that the model claims, the further it may be out. A clone that it puts at 10x may run at 100x.
    float ratio = speeds[leader] / speeds[variant];
    policy->contestants[variant].ratio = ratio * (ratio > MODEL_DOUBT ? ratio : MODEL_DOUBT);
  }
  policy->contestants[leader] = (struct contestant){.ratio = 1, .runs = 2};
}

// The most promising challenger, though each bout that it has had gives the others more of a turn.
static uint32_t pick_challenger(const struct policy *policy) {
  uint32_t best = 0;
  float best_rank = __builtin_inff();
  for (uint32_t left = policy->challengers; left; left &= left - 1) {
    const struct contestant *contestant = &policy->contestants[__builtin_ctz(left)];
    float rank = contestant->ratio * (8 + contestant->bouts);
    if (!(rank >= best_rank))
      best = __builtin_ctz(left), best_rank = rank;
  }
  return best;
}

// How many launches must pass before the budget covers a bout. One that is likely to gain time need not wait.
static float launches_until_affordable(const struct policy *policy, const struct contestant *challenger) {
  float per_launch = policy->typical ? 1 / policy->typical : 0;
  float loss = challenger->ratio - 1 + STEPS * policy->timer_cost * per_launch;
  if (loss <= 0 && challenger->runs)
    return 0;
  float uncredited = policy->launches - policy->credited + TRIAL;
  return ((loss > 0 ? loss : 0) - policy->savings * per_launch) / BUDGET - uncredited;
}

// Starts a bout and gives 0, or gives how many launches to leave to the leader first.
static uint64_t start_bout(struct policy *policy) {
  if (policy->launches >= policy->next_rerun) {
    policy->challengers = policy->entered & ~(1u << policy->leader);
    policy->next_rerun = policy->launches * RERUN_GROWTH;
  }
  uint64_t until_rerun = policy->next_rerun - policy->launches;
  if (!policy->challengers)
    return until_rerun;
  policy->challenger = pick_challenger(policy);
  struct contestant *challenger = &policy->contestants[policy->challenger];
  float wait = launches_until_affordable(policy, challenger);
  if (!(wait < 1))
    return wait < (int64_t)until_rerun ? (uint64_t)(int64_t)wait : until_rerun;
  uint32_t phase = 1 + policy->launches % PHASES;
  if (challenger->next_phase && challenger->next_phase != phase)
    return (challenger->next_phase + PHASES - phase) % PHASES;
  challenger->next_phase = 1 + phase % PHASES;
  policy->is_in_bout = true;
  policy->step = WARM_UP;
  return 0;
}

[[maybe_unused]] COLD static struct turn next_turn(struct policy *policy) {
  uint64_t wait = 0;
  if (!policy->launches)
    wait = 1; // The first launch is cold, and often the only one.
  else if (!policy->is_in_bout)
    wait = start_bout(policy);
  else if (policy->step == STEPS)
    wait = 1 + (policy->launches - policy->bout_end) / 4; // The times are late, so look for them ever less often.

  if (wait) {
    policy->launches += wait;
    return (struct turn){policy->leader, UNTIMED, wait - 1};
  }
  policy->bout_end = ++policy->launches;
  enum step step = policy->step++;
  return (struct turn){step == TRIAL ? policy->challenger : policy->leader, step, 0};
}

// About half the logarithm of `time / other`, but between -1 and 1, so that one wild time cannot count for much.
static float gap(float time, float other) { return (time - other) / (time + other); }

static float clamp(float number, float limit) { return number > limit ? limit : number < -limit ? -limit : number; }

// Newton's method, for a number from 0.0001 to 1. The program may not link the maths library.
static float square_root(float number) {
  float root = 1;
  for (int round = 0; round < 10; round++)
    root = (root + number / root) / 2;
  return root;
}

static void drop(struct policy *policy, uint32_t variant) {
  policy->challengers &= ~(1u << variant);
  policy->contestants[variant].evidence = policy->contestants[variant].bouts = 0;
}

// After a single bout, the old leader stays in the race, and is dropped if it clearly loses the next too.
static void promote_challenger(struct policy *policy, bool is_certain) {
  float ratio = policy->contestants[policy->challenger].ratio;
  for (uint32_t variant = 0; variant < MAX_VARIANTS; variant++) {
    policy->contestants[variant].ratio /= ratio;
    policy->contestants[variant].evidence = 0;
  }
  if (!is_certain) {
    policy->challengers |= 1u << policy->leader;
    policy->contestants[policy->leader].was_routed = true;
  }
  policy->contestants[policy->leader].next_phase = policy->contestants[policy->challenger].next_phase;
  policy->typical *= ratio;
  policy->leader = policy->challenger;
  drop(policy, policy->leader);
}

// Adds the share of the launches since the last bout, and takes off what this one lost. A trial that won adds its gain.
static void settle_accounts(struct policy *policy, uint64_t launches, float trial, float neighbours) {
  float typical = policy->typical && policy->typical < neighbours ? policy->typical : neighbours;
  policy->savings += BUDGET * (int64_t)launches * typical - (trial - neighbours) - STEPS * policy->timer_cost;
  policy->typical = neighbours;
}

// The standard deviation of a trial's gap. A quiet bout does not wipe out what the earlier ones showed.
static float update_noise(struct policy *policy, const float times[STEPS]) {
  float first = gap(times[WARM_UP], times[BEFORE]), second = gap(times[BEFORE], times[AFTER]);
  float variance = first * first > second * second ? first * first : second * second;
  policy->noise = policy->typical ? policy->noise + (variance - policy->noise) / 3 : variance;
  return square_root(policy->noise + LEAST_NOISE * LEAST_NOISE);
}

// Ends a bout, given its times in nanoseconds. A time that is not above 0 was lost, and the bout then shows nothing.
// Gives whether it showed something.
[[maybe_unused]] COLD static bool judge_bout(struct policy *policy, const float times[STEPS]) {
  struct contestant *challenger = &policy->contestants[policy->challenger];
  uint64_t launches = policy->launches - policy->credited;
  policy->credited = policy->launches;
  policy->is_in_bout = false;
  challenger->bouts++;

  bool is_timed = times[WARM_UP] > 0 && times[BEFORE] > 0 && times[TRIAL] > 0 && times[AFTER] > 0;
  if (is_timed) {
    float neighbours = (times[BEFORE] + times[AFTER]) / 2, ratio = times[TRIAL] / neighbours;
    float lag = (gap(times[TRIAL], times[BEFORE]) + gap(times[TRIAL], times[AFTER])) / 2;
    float evidence = (lag + HANDICAP) / update_noise(policy, times);
    settle_accounts(policy, launches, times[TRIAL], neighbours);

    // A variant's first run is cold, so it can show that the variant is fast, but not that it is slow.
    bool is_excused = !challenger->runs && evidence > 0;
    challenger->ratio = is_excused || challenger->runs == 2 ? (challenger->ratio + ratio) / 2 : ratio;
    challenger->runs += challenger->runs < 2;
    if (!is_excused)
      challenger->evidence += clamp(evidence, MOST_EVIDENCE);
    if (challenger->was_routed && evidence >= MOST_EVIDENCE)
      challenger->evidence = VERDICT;
    challenger->was_routed = false;

    bool is_certain = challenger->evidence <= -VERDICT;
    if (is_certain || (lag < -ROUT && evidence < -ROUT_EVIDENCE && challenger->evidence < 0)) {
      challenger->ratio = ratio;
      promote_challenger(policy, is_certain);
      return true;
    }
  }
  if (challenger->evidence >= VERDICT || challenger->bouts >= MAX_BOUTS)
    drop(policy, policy->challenger);
  return is_timed;
}
