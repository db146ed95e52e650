// Each function leaves code of its own behind a standard call. That code notes the watched number.
#include "hooks.h"

#include <cstdio>
#include <iostream>
#include <locale>
#include <new>
#include <printf.h>

static const int *watched;
static int noted;

static void note() { noted = *watched; }

struct Buffer : std::streambuf {
  int overflow(int letter) override { return note(), letter; }
  int sync() override { return note(), 0; }
};

struct Digits : std::num_put<char> {
  iter_type do_put(iter_type out, std::ios_base &, char, long) const override { return note(), out; }
};

static Buffer buffer;
static std::ostream own_stream(&buffer);
static std::streambuf *const standard_buffer = std::cout.rdbuf();
static FILE *const standard_output = stdout;

void watch(const int *number) { watched = number; }

void report(const char *hook) {
  stdout = standard_output;
  std::cout.rdbuf(standard_buffer);
  std::cout.tie(nullptr);
  std::cout.imbue(std::locale::classic());
  std::cout << hook << " saw " << noted << std::endl;
}

FILE *open_cookie() {
  auto write = [](void *, const char *, size_t size) -> ssize_t { return note(), size; };
  FILE *file = fopencookie(nullptr, "w", {.write = write});
  setvbuf(file, nullptr, _IONBF, 0);
  return file;
}

FILE *open_memory(void *memory, size_t size) {
  FILE *file = fmemopen(memory, size, "r");
  setvbuf(file, nullptr, _IONBF, 0);
  return file;
}

void hook_stdout() { stdout = open_cookie(); }

void hook_buffer() { std::cout.rdbuf(&buffer); }

void hook_tie() { std::cout.tie(&own_stream); }

void hook_locale() { std::cout.imbue(std::locale(std::locale::classic(), new Digits)); }

void hook_new() {
  std::set_new_handler([] { note(), throw std::bad_alloc(); });
}

void hook_conversion() {
  auto print = [](FILE *, const printf_info *, const void *const *) { return note(), 0; };
  auto describe = [](const printf_info *, size_t, int *type, int *) { return *type = PA_INT, 1; };
  register_printf_specifier('o', print, describe);
}
