// Preloaded into the program, it moves the wall clock by SECONDS_AHEAD.
#include <stdlib.h>
#include <sys/syscall.h>
#include <time.h>
#include <unistd.h>

int clock_gettime(clockid_t clock, struct timespec* now) {
  const int outcome = syscall(SYS_clock_gettime, clock, now);
  if (clock == CLOCK_REALTIME) now->tv_sec += atol(getenv("SECONDS_AHEAD"));
  return outcome;
}
