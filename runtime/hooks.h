// Tells whether a call into the C or C++ library may run other code, or use memory that it was not passed. Any part of
// the process can arrange that, including one that hetlink never saw, so it is asked just before the call.
//
// Only glibc's and libstdc++'s own streams are recognised; any other counts as hooked.

#include "kept.h"

#include <link.h>
#include <stdio.h>
#include <string.h>

// `Hook` in `src/offload/keeper.rs` has the same order.
enum hook { NEW_HANDLER, CONVERSIONS, STANDARD_OUTPUT, C_STREAM, CXX_STREAM };

// The starts of libstdc++'s classes, which its ABI fixes.
struct streambuf {
  const void *const *vtable;
  char *areas[6];
  const void *locale;
  union {
    FILE *synchronised_with;
    struct {
      pthread_mutex_t lock;
      void *file[2];
      int mode, states[6];
      char *buffer;
      size_t size;
      bool owns_buffer;
    } file;
  };
};

struct ios {
  char formatting[208];
  const void *locale, *tie;
  char fill[2];
  const struct streambuf *buffer;
};

// These are null in a program that has no C++ library.
[[gnu::weak]] void *get_new_handler(void) __asm__("_ZSt15get_new_handlerv");
[[gnu::weak]] const void *const *classic_locale(void) __asm__("_ZNSt6locale7classicEv");
[[gnu::weak]] extern const void *const FILEBUF[] __asm__("_ZTVSt13basic_filebufIcSt11char_traitsIcEE");
[[gnu::weak]] extern const void *const SYNC_FILEBUF[] __asm__("_ZTVN9__gnu_cxx18stdio_sync_filebufIcSt11char_traitsIcEEE");

static bool is_in_cxx_library(const char *symbol) {
  const char *file = definition_of(symbol).dli_fname;
  return file && (strstr(file, "/libstdc++.so") || strstr(file, "/libc++"));
}

static bool is_plain_new(void) {
  static _Atomic enum { UNKNOWN, REPLACED, STANDARD } state;
  if (state == UNKNOWN) {
    bool is_standard = is_in_cxx_library("_Znwm") && is_in_cxx_library("_ZnwmSt11align_val_t") &&
                       is_in_cxx_library("_Znam") && is_in_cxx_library("_ZnamSt11align_val_t");
    state = is_standard ? STANDARD : REPLACED;
  }
  return state == STANDARD && get_new_handler && !get_new_handler();
}

static int imports_printf_registry(struct dl_phdr_info *object, size_t, void *c_library) {
  static const char NAME[] = "register_printf_";
  uintptr_t names = 0, size = 0;
  for (const ElfW(Phdr) *segment = object->dlpi_phdr; segment != object->dlpi_phdr + object->dlpi_phnum; segment++) {
    if (segment->p_type != PT_DYNAMIC)
      continue;
    for (const ElfW(Dyn) *entry = (const void *)(object->dlpi_addr + segment->p_vaddr); entry->d_tag; entry++) {
      names = entry->d_tag == DT_STRTAB ? entry->d_un.d_ptr : names;
      size = entry->d_tag == DT_STRSZ ? entry->d_un.d_val : size;
    }
  }
  // The loader cannot relocate a table that is read-only.
  names += names < object->dlpi_addr ? object->dlpi_addr : 0;
  return object->dlpi_addr != (uintptr_t)c_library && memmem((const void *)names, size, NAME, sizeof NAME - 1);
}

static int count_loads(struct dl_phdr_info *object, size_t, void *loads) {
  *(uint64_t *)loads = object->dlpi_adds;
  return 1;
}

// glibc does not say whether `printf` has been given handlers, so this looks for an object that could have given it one.
static bool has_plain_conversions(void) {
  static thread_local uint64_t loads_searched;
  static thread_local bool is_hooked;
  uint64_t loads = 0;
  dl_iterate_phdr(count_loads, &loads);
  if (loads != loads_searched && !is_hooked) {
    const void *c_library = library_of("gnu_get_libc_version");
    is_hooked = !c_library || dl_iterate_phdr(imports_printf_registry, (void *)c_library);
    loads_searched = loads;
  }
  return !is_hooked;
}

// A stream of `fopencookie`, `fmemopen` or `open_memstream` has no descriptor. Null stands for every stream.
static bool is_plain_file([[maybe_unused]] const FILE *file) {
#ifdef __GLIBC__
  enum { BORROWS_BUFFER = 0x1, IS_FILE = 0x2000 };
  return file && file->_flags & IS_FILE && file->_fileno >= 0 &&
         (!(file->_flags & BORROWS_BUFFER) || file->_IO_buf_base == file->_shortbuf);
#else
  return false;
#endif
}

static bool is_plain_ostream(const void *stream) {
  // An object points two words into its class's table, and the word before those says where its virtual base is.
  enum { FIRST_METHOD = 2, VIRTUAL_BASE = -3 };
  const struct ios *ios = (const void *)((const char *)stream + (*(const intptr_t *const *)stream)[VIRTUAL_BASE]);
  const struct streambuf *buffer = ios->buffer;
  if (!classic_locale || ios->locale != *classic_locale() || !buffer || (ios->tie && !is_plain_ostream(ios->tie)))
    return false;
  if (buffer->vtable - FIRST_METHOD == SYNC_FILEBUF)
    return is_plain_file(buffer->synchronised_with);
  return buffer->vtable - FIRST_METHOD == FILEBUF && buffer->locale == ios->locale && buffer->file.owns_buffer;
}

static bool is_hooked(const void *stream, enum hook hook) {
  switch (hook) {
  case NEW_HANDLER: return !is_plain_new();
  case CONVERSIONS: return !has_plain_conversions();
  case STANDARD_OUTPUT: return !is_plain_file(stdout);
  case C_STREAM: return !is_plain_file(stream);
  case CXX_STREAM: return !is_plain_ostream(stream);
  }
}
