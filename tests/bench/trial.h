// One timed transfer between two processes, so that every transport is measured by the same code.
//
//   PROGRAM MODE FRAME_BYTES LENGTH [PACE]
//
// LENGTH is a count of frames, measured with both processes' start-up, or seconds such as `0.5s`,
// measured after a warm-up. PACE is frames a second, or `lockstep` for one frame on its way at a
// time; without it frames go as fast as they can, and have no latency. The figures come as JSON.
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

struct Trial {
  const char* mode;
  size_t frame_bytes;
  bool lockstep;
};

/// The last byte of every frame.
static const uint8_t kTrialFilling = 0x5a;

/// Runs each end in a process of its own. Neither returns: the trial ends both when it has enough.
int trial_main(int argc, char** argv, void (*sender)(const struct Trial*),
               void (*receiver)(const struct Trial*));

__attribute__((noreturn)) void trial_fail(const char* what, const char* why);

/// Passes on the result of a system call that has succeeded.
long trial_must(long result, const char* what);

/// `count` filled frames in a row, in huge pages.
uint8_t* trial_make_frames(size_t count);

/// A socket that listens on the loopback address, at a port that the system chose.
int trial_listen(uint16_t* port);

/// The receiver can be dialled at `port`. The sender starts after this.
void trial_announce(uint16_t port);
uint16_t trial_port(void);

/// A frame to send, for a transport that has no pool. At full rate eight take turns, as in a real
/// pool, so that the cache does not flatter the sender. In lockstep a pool would reuse one.
uint8_t* trial_next_frame(void);

/// Waits until the next frame is due.
void trial_await_turn(void);

/// A frame's latency runs from the sender's call of the first to the receiver's of the second.
void trial_frame_leaves(void);
void trial_frame_arrived(const uint8_t* frame, size_t bytes);

#ifdef __cplusplus
}
#endif
