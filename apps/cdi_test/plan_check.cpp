#include <sys/stat.h>

#include <map>
#include <set>

#include "command_line.hpp"
#include "failure.hpp"

namespace framewire::cdi_test {
namespace {

Result<void> check_place(const Place& place, bool sends) {
  if (!place.port) return wrong_call("--dest_port is missing");
  if (sends && place.port == 0) return wrong_call("--dest_port cannot be 0 with --tx");
  if (sends && place.ip.empty()) return wrong_call("--remote_ip is missing");
  if (!sends && !place.ip.empty()) return wrong_call("--remote_ip is only for --tx");
  return {};
}

Result<void> check_media(const StreamPlan& stream, const ConnectionPlan& connection) {
  const bool is_described = stream.config || stream.any_config;
  if (!connection.avm) {
    if (stream.id) return wrong_call("--id is only for AVM");
    if (stream.config_skip != 0) return wrong_call("--config_skip is only for AVM");
    if (is_described) return wrong_call("the --avm_ flags are only for AVM");
    return {};
  }
  if (!stream.id) return wrong_call("--id is missing");
  if (!is_described)
    return wrong_call("--avm_video, --avm_audio, --avm_anc or --avm_autorx is missing");
  if (stream.any_config && connection.sends()) return wrong_call("--avm_autorx is only for --rx");
  return {};
}

Result<void> complete_stream(StreamPlan& stream, const ConnectionPlan& connection) {
  if (stream.payload_bytes == 0) return wrong_call("--payload_size is missing");
  FRAMEWIRE_TRY(check_media(stream, connection));
  if (!stream.file_read.empty() && stream.pattern.value_or(Pattern::none) < Pattern::none) {
    return wrong_call("--pattern and --file_read exclude each other");
  }
  if (!stream.pattern) stream.pattern = connection.sends() ? Pattern::inc : Pattern::none;
  if (!connection.sends()) return {};
  if (!stream.file_write.empty()) return wrong_call("--file_write is only for --rx");
  if (stream.riff && stream.file_read.empty()) return wrong_call("--riff needs --file_read");
  if (connection.many_destinations) return check_place(stream.destination, true);
  stream.destination = connection.place;
  return {};
}

Result<void> complete_connection(ConnectionPlan& connection) {
  if (!connection.direction) return wrong_call("--tx or --rx is missing");
  if (!connection.many_destinations) {
    FRAMEWIRE_TRY(check_place(connection.place, connection.sends()));
  } else if (!connection.sends() || !connection.avm) {
    return wrong_call("--new_conns (-XS) needs --tx AVM");
  }
  if (connection.rate.numerator == 0) return wrong_call("--rate is missing");
  if (connection.streams.empty()) return wrong_call("--new_stream (-S) is missing");

  std::set<std::uint16_t> ids;
  for (std::size_t index = 0; index < connection.streams.size(); ++index) {
    StreamPlan& stream = connection.streams[index];
    const auto completed = complete_stream(stream, connection);
    if (!completed) return completed.error().within(fmt::format("stream {}", index + 1));
    if (stream.id && !ids.insert(*stream.id).second) {
      return wrong_call("--id {} is given twice", *stream.id);
    }
  }
  if (connection.name.empty()) {
    connection.name = fmt::format("{}{}", connection.sends() ? "tx" : "rx", connection.position);
  }
  return {};
}

Result<void> share_cores(std::vector<ConnectionPlan>& connections) {
  std::map<std::uint32_t, std::optional<std::uint32_t>> cores;
  for (const ConnectionPlan& connection : connections) {
    if (!connection.thread || !connection.core) continue;
    if (cores.emplace(*connection.thread, connection.core).first->second != connection.core) {
      return wrong_call("--core differs among the connections of --thread_conn {}",
                        *connection.thread);
    }
  }
  for (ConnectionPlan& connection : connections) {
    if (connection.thread) connection.core = cores[*connection.thread];
  }
  return {};
}

/// The same for every name of a file that exists; empty for a device, which many may write to.
std::string file_identity(const std::string& path) {
  struct stat status{};
  if (::stat(path.c_str(), &status) != 0) return path;
  return S_ISCHR(status.st_mode) ? "" : fmt::format("{}:{}", status.st_dev, status.st_ino);
}

/// Writing replaces a file, which must therefore have no other use.
Result<void> check_files(const std::vector<ConnectionPlan>& connections) {
  std::map<std::string, int> uses;
  for (const ConnectionPlan& connection : connections) {
    for (const StreamPlan& stream : connection.streams) {
      ++uses[file_identity(stream.file_read)];
      ++uses[file_identity(stream.file_write)];
    }
  }
  uses.erase("");
  for (const ConnectionPlan& connection : connections) {
    for (const StreamPlan& stream : connection.streams) {
      if (uses[file_identity(stream.file_write)] <= 1) continue;
      return wrong_call("--file_write '{}' is a file that the test also uses otherwise",
                        stream.file_write);
    }
  }
  return {};
}

}  // namespace

Result<void> complete(TestPlan& plan) {
  if (plan.transport == nullptr) return wrong_call("--adapter is missing: see --help");
  if (plan.connections.empty()) return wrong_call("--new_conn (-X) is missing: see --help");
  for (ConnectionPlan& connection : plan.connections) {
    const auto completed = complete_connection(connection);
    if (completed) continue;
    return completed.error().within(fmt::format("connection {}", connection.position + 1));
  }
  FRAMEWIRE_TRY(share_cores(plan.connections));
  return check_files(plan.connections);
}

}  // namespace framewire::cdi_test
