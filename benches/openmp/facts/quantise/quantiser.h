#pragma once

// Splits values into the nearest multiple of a step and the error that is left.
class Quantiser {
public:
  explicit Quantiser(int step) : step_(step) {}
  void split(const int *values, int *levels, int *errors, int count) const;

private:
  int step_;
};
