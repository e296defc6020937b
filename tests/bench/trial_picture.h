#pragma once

#include <stddef.h>

/// The width of a picture of one byte a pixel that is exactly `frame_bytes` long. Peers that
/// frame by picture size carry every payload as one, and convert nothing.
static inline int trial_picture_width(size_t frame_bytes) {
  int width = 8192;
  while (frame_bytes % width != 0) --width;
  return width;
}
