#pragma once

#include <string>

#include "summary.hpp"

// What a person reads of a running graph on standard error.
namespace framewire::command {

std::string status_line(const Summary& summary);
std::string nodes_line(const graph::GraphStatus& status);
std::string stream_line(const Summary::Stream& stream);
std::string event_line(const graph::Event& event);

}  // namespace framewire::command
