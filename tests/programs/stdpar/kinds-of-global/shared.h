#pragma once

inline int inline_count = 40;

// The host of main.cpp never calls this, so its own object would not hold `last`.
inline int next_ticket() {
  static int last = 500;
  return ++last;
}

void take_tickets_elsewhere(int *tickets);
