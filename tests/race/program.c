// Does what its arguments say, in order, with the kernels of `kernels.c`.
//
//     COUNT,PASSED,SIZE,DEVICE    launches the racing kernel, and prints the first and the last variant that ran
//     fixed, nowait               applies to the launches after it
//     library=PATH                makes later launches in this library, until `unload`
//     threads                     makes later launches in four threads at once
//     fork                        goes on in a child too, and then in the parent
//     chdir                       moves to the folder above
//     classes                     launches once with each class of sizes, on each of eight devices
//     winners                     prints what a profile would record

#define _GNU_SOURCE
#include "race/standings.h"
#include <dlfcn.h>
#include <pthread.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

uint32_t launch(bool is_fixed, uint32_t passed, uint64_t size, int device, bool is_nowait);

enum { THREADS = 4 };

static typeof(&launch) launcher = launch;
static bool is_fixed, is_nowait, has_threads;
static int count, passed, size, device;

static uint32_t launch_once(void) { return launcher(is_fixed, passed, size, device, is_nowait); }

static void *launch_all_but_two(void *) {
  for (int done = 2; done < count; done++)
    launch_once();
  return nullptr;
}

static void launch_and_print(void) {
  uint32_t first = launch_once();
  pthread_t others[THREADS - 1];
  for (int index = 0; has_threads && index < THREADS - 1; index++)
    pthread_create(&others[index], nullptr, launch_all_but_two, nullptr);
  launch_all_but_two(nullptr);
  for (int index = 0; has_threads && index < THREADS - 1; index++)
    pthread_join(others[index], nullptr);
  printf("%u %u\n", first, launch_once());
}

static void print_winners(void) {
  for (const struct standings *kernel = hetlink_races_2.kernels; kernel; kernel = kernel->next)
    for (int slot = 0; slot < MAX_RACES; slot++) {
      const struct race *race = kernel->races[slot];
      if (race && race->compared)
        printf("%s: compared %u, class %u, variant %u\n", kernel->contest->name, race->compared, race->key.size_class,
               race->leader);
    }
}

int main(int, char **arguments) {
  void *library = nullptr;
  setbuf(stdout, nullptr);
  for (const char *word; (word = *++arguments);) {
    is_fixed |= !strcmp(word, "fixed");
    is_nowait |= !strcmp(word, "nowait");
    has_threads |= !strcmp(word, "threads");
    if (sscanf(word, "%d,%d,%d,%d", &count, &passed, &size, &device) == 4)
      launch_and_print();
    else if (!strncmp(word, "library=", strlen("library=")))
      launcher = dlsym(library = dlopen(strchr(word, '=') + 1, RTLD_NOW | RTLD_LOCAL), "launch");
    else if (!strcmp(word, "unload"))
      dlclose(library), launcher = launch;
    else if (!strcmp(word, "fork") && fork())
      wait(nullptr);
    else if (!strcmp(word, "chdir") && chdir(".."))
      abort();
    else if (!strcmp(word, "classes"))
      for (int index = 0; index < 8 * 64; index++)
        launch(false, 7, UINT64_C(1) << index % 64, index / 64, false);
    else if (!strcmp(word, "winners"))
      print_winners();
  }
}
