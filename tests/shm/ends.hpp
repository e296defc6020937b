#pragma once

#include <unistd.h>

#include <atomic>
#include <string>

#include "support/streaming.hpp"

namespace framewire::test::shm {

inline std::string new_url() {
  static std::atomic<int> count = 0;
  return "shm://test-" + std::to_string(getpid()) + '-' + std::to_string(count++);
}

inline Receiver receiver_at(const std::string& url, const Engine& engine = must(Engine::create())) {
  return must(Receiver::open(engine, {.from = {url}, .connection = patient_connection()}));
}

inline Sender sender_to(const std::string& url, const Engine& engine = must(Engine::create())) {
  return must(Sender::open(engine, {.to = {url}, .connection = patient_connection()}));
}

inline Stream add_camera(Sender& sender) {
  return must(sender.add_stream({.name = "cam", .format = video_format("640x360p60")}));
}

inline PathStatus path_of(const Status& status) { return status.peers.at(0).paths.at(0); }

}  // namespace framewire::test::shm
