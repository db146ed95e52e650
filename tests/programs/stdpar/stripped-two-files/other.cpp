extern int total;
static int count = 1000;

void add_in_other_file(int amount) {
  for_each_index(1, [=](int) { total += count += amount; });
}

int count_of_other_file() { return count; }
