#include <cstdio>
#include <framewire/av.hpp>

int main() {
  const framewire::av::FramePtr frame(av_frame_alloc());
  frame->format = AV_PIX_FMT_GRAY8;
  frame->width = 64;
  frame->height = 10;
  if (av_frame_get_buffer(frame.get(), 0) < 0) return 1;
  std::printf("%lu bytes\n", framewire::av::to_payload(*frame)->size_bytes());
}
