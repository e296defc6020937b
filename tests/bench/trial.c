#define _GNU_SOURCE
#include "trial.h"

#include <arpa/inet.h>
#include <errno.h>
#include <semaphore.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

#define STAMPS 4096
#define MOST_LATENCIES (1 << 20)

static const size_t kPoolFrames = 8;
// Enough for pools that grow on demand to have stopped growing.
static const int64_t kFullRateWarmUpFrames = 24, kPacedWarmUpFrames = 6;
static const int64_t kFewestFrames = 10;
static const int64_t kSecond = 1000000000;
static const int64_t kWarmUpTime = 50000000;

/// What both processes see. They read one monotonic clock, so no offset needs an estimate.
struct Shared {
  sem_t announced;
  sem_t arrived;
  uint16_t port;
  int64_t first_left_at;
  _Atomic int64_t left_at[STAMPS];
};

/// How far the trial had come at one moment. Times are in nanoseconds.
struct Reading {
  int64_t at, frames, sender_cpu, receiver_cpu;
};

static struct Trial trial;
static struct Shared* shared;
static int64_t frame_limit, time_limit, frames_a_second;
static pid_t sender_process;
static int64_t frames;  // That this process has sent or received.
static int64_t latencies[MOST_LATENCIES];

void trial_fail(const char* what, const char* why) {
  fprintf(stderr, "%s: %s: %s\n", program_invocation_short_name, what, why);
  _exit(1);
}

long trial_must(long result, const char* what) {
  if (result < 0) trial_fail(what, strerror(errno));
  return result;
}

static int64_t read_clock(clockid_t clock) {
  struct timespec time;
  trial_must(clock_gettime(clock, &time), "clock_gettime");
  return time.tv_sec * kSecond + time.tv_nsec;
}

static void* map(size_t bytes, int visibility) {
  void* memory = mmap(NULL, bytes, PROT_READ | PROT_WRITE, visibility | MAP_ANONYMOUS, -1, 0);
  if (memory == MAP_FAILED) trial_must(-1, "mmap");
  return memory;
}

uint8_t* trial_make_frames(size_t count) {
  void* memory = map(count * trial.frame_bytes, MAP_PRIVATE);
  madvise(memory, count * trial.frame_bytes, MADV_HUGEPAGE);
  return memset(memory, kTrialFilling, count * trial.frame_bytes);
}

int trial_listen(uint16_t* port) {
  struct sockaddr_in address = {.sin_family = AF_INET, .sin_addr = {htonl(INADDR_LOOPBACK)}};
  socklen_t length = sizeof address;
  const int listener = (int)trial_must(socket(AF_INET, SOCK_STREAM, 0), "socket");
  trial_must(bind(listener, (void*)&address, length), "bind");
  trial_must(listen(listener, 1), "listen");
  trial_must(getsockname(listener, (void*)&address, &length), "getsockname");
  *port = ntohs(address.sin_port);
  return listener;
}

void trial_announce(uint16_t port) {
  shared->port = port;
  sem_post(&shared->announced);
}

uint16_t trial_port(void) { return shared->port; }

uint8_t* trial_next_frame(void) {
  static uint8_t* pool;
  const size_t count = trial.lockstep ? 1 : kPoolFrames;
  if (!pool) pool = trial_make_frames(count);
  return pool + (size_t)frames % count * trial.frame_bytes;
}

void trial_await_turn(void) {
  if (frames == 0) return;
  if (trial.lockstep) {
    trial_must(sem_wait(&shared->arrived), "sem_wait");
  } else if (frames_a_second != 0) {
    const int64_t due = shared->first_left_at + frames * kSecond / frames_a_second;
    const struct timespec time = {due / kSecond, due % kSecond};
    clock_nanosleep(CLOCK_MONOTONIC, TIMER_ABSTIME, &time, NULL);
  }
}

static bool has_latency(void) { return trial.lockstep || frames_a_second != 0; }

void trial_frame_leaves(void) {
  if (frames == 0) shared->first_left_at = read_clock(CLOCK_MONOTONIC);
  if (has_latency()) shared->left_at[frames % STAMPS] = read_clock(CLOCK_MONOTONIC);
  ++frames;
}

static struct Reading take_reading(int64_t now) {
  clockid_t sender_clock = 0;
  if (clock_getcpuclockid(sender_process, &sender_clock) != 0) trial_fail("sender", "it is gone");
  return (struct Reading){now, frames, read_clock(sender_clock),
                          read_clock(CLOCK_PROCESS_CPUTIME_ID)};
}

static double peak_mib(pid_t process) {
  char text[256];
  snprintf(text, sizeof text, "/proc/%d/status", process);
  FILE* status = fopen(text, "r");
  if (!status) trial_must(-1, text);
  while (fgets(text, sizeof text, status) && strncmp(text, "VmHWM:", 6) != 0) continue;
  fclose(status);
  return strtod(text + 6, NULL) / 1024;
}

static int ascending(const void* left, const void* right) {
  const int64_t a = *(const int64_t*)left, b = *(const int64_t*)right;
  return (a > b) - (a < b);
}

__attribute__((noreturn)) static void finish(struct Reading from, struct Reading to) {
  const int64_t count = to.frames - from.frames;
  printf("{\"frames\": %ld, \"gbps\": %g, ", count,
         8.0 * (double)trial.frame_bytes * (double)count / (double)(to.at - from.at));
  printf("\"cpu_ms_per_frame\": {\"tx\": %g, \"rx\": %g}, ",
         (double)(to.sender_cpu - from.sender_cpu) / 1e6 / (double)count,
         (double)(to.receiver_cpu - from.receiver_cpu) / 1e6 / (double)count);
  printf("\"peak_mib\": {\"tx\": %g, \"rx\": %g}, \"latency_us\": {", peak_mib(sender_process),
         peak_mib(getpid()));
  signal(SIGCHLD, SIG_DFL);
  kill(sender_process, SIGKILL);
  if (has_latency()) {
    qsort(latencies, count, sizeof *latencies, ascending);
    const int64_t p50 = latencies[count / 2], p99 = latencies[count * 99 / 100];
    printf("\"p50\": %g, \"p99\": %g", (double)p50 / 1e3, (double)p99 / 1e3);
  }
  puts("}}");
  fflush(stdout);
  waitpid(sender_process, NULL, 0);
  _exit(0);
}

static bool is_enough(int64_t count, int64_t time) {
  if (has_latency() && count == MOST_LATENCIES) return true;
  return frame_limit != 0 ? count == frame_limit : count >= kFewestFrames && time >= time_limit;
}

void trial_frame_arrived(const uint8_t* frame, size_t bytes) {
  static struct Reading start;
  static int64_t warm_at;
  const int64_t now = read_clock(CLOCK_MONOTONIC);
  if (bytes != trial.frame_bytes || frame[bytes - 1] != kTrialFilling) {
    trial_fail("receiver", "a frame is not what was sent");
  }
  if (frames == 0) warm_at = now + kWarmUpTime;
  if (frames == 0 && frame_limit != 0) start.at = shared->first_left_at;
  if (start.at != 0 && has_latency()) {
    latencies[frames - start.frames] = now - shared->left_at[frames % STAMPS];
  }
  ++frames;
  if (start.at == 0) {
    const int64_t warm_up = has_latency() ? kPacedWarmUpFrames : kFullRateWarmUpFrames;
    if (frames >= warm_up && now >= warm_at) start = take_reading(now);
  } else if (is_enough(frames - start.frames, now - start.at)) {
    finish(start, take_reading(now));
  }
  if (trial.lockstep) sem_post(&shared->arrived);
}

static bool parse(int argc, char** argv) {
  if (argc != 4 && argc != 5) return false;
  const char* pace = argc == 5 ? argv[4] : "0";
  trial = (struct Trial){argv[1], strtoul(argv[2], NULL, 10), strcmp(pace, "lockstep") == 0};
  frames_a_second = strtol(pace, NULL, 10);
  char* unit = NULL;
  const double length = strtod(argv[3], &unit);
  if (*unit == 's') {
    time_limit = (int64_t)(length * (double)kSecond);
  } else {
    frame_limit = (int64_t)length;
  }
  return trial.frame_bytes != 0 && (time_limit > 0 || frame_limit > 0);
}

/// The sender has said why.
static void on_sender_ended(int signal_number) { _exit(128 + signal_number); }

int trial_main(int argc, char** argv, void (*sender)(const struct Trial*),
               void (*receiver)(const struct Trial*)) {
  if (!parse(argc, argv)) trial_fail("usage", "MODE FRAME_BYTES FRAMES|SECONDSs [FPS|lockstep]");
  shared = map(sizeof *shared, MAP_SHARED);
  sem_init(&shared->announced, 1, 0);
  sem_init(&shared->arrived, 1, 0);
  signal(SIGCHLD, on_sender_ended);
  sender_process = (pid_t)trial_must(fork(), "fork");
  if (sender_process == 0) {
    prctl(PR_SET_PDEATHSIG, SIGKILL);
    trial_must(sem_wait(&shared->announced), "sem_wait");
    sender(&trial);
  } else {
    receiver(&trial);
  }
  trial_fail(sender_process == 0 ? "sender" : "receiver", "it ended early");
}
