#pragma once

// Numbers on a square grid.
class Field {
public:
  explicit Field(int side) : side(side), count(side * side), values(new float[count]()) {}
  Field(const Field &) = delete;
  ~Field() { delete[] values; }

  void advect(const Field &from, const Field &wind);
  void decay(float rate);

  const int side, count;
  float *const values;
};
