#include <fmt/core.h>

#include <cstdio>
#include <string>

#include "base/text.hpp"
#include "commands.hpp"
#include "console.hpp"
#include "framewire/diagnostics.hpp"
#include "security.hpp"

namespace framewire::command {

namespace {

/// The findings are this command's data, so they go to standard output. Some are a peer's words.
template <typename... Args>
void print_finding(fmt::format_string<Args...> format, Args&&... args) {
  std::puts(detail::printable(fmt::format(format, std::forward<Args>(args)...)).c_str());
  std::fflush(stdout);
}

void print_host(const HostReport& host) {
  print_finding("Adapters");
  for (const AdapterReport& adapter : host.adapters) {
    print_finding("  {}: {}", adapter.name,
                  adapter.problem.empty() ? "usable" : "not usable: " + adapter.problem);
    for (const std::string& line : adapter.details) print_finding("      {}", line);
  }
  const auto& limit = host.locked_memory_limit_bytes;
  print_finding("Host");
  print_finding("  locked-memory limit: {}", limit ? detail::describe_bytes(*limit) : "none");
  print_finding("  transparent huge pages: {}", host.huge_pages);
  print_finding("  clock source: {}", host.clock_source);
}

Exit print_stages(const std::string& url, const std::vector<StageReport>& stages) {
  print_finding("Connecting to {}", url);
  for (const StageReport& stage : stages) {
    print_finding("  {}: {} {}{}{}", stage.stage, stage.passed ? "passed in" : "FAILED after",
                  detail::describe_duration(stage.elapsed), stage.detail.empty() ? "" : ": ",
                  stage.detail);
  }
  return !stages.empty() && stages.back().passed ? Exit::ok : Exit::failure;
}

}  // namespace

Exit doctor(const DoctorArguments& arguments) {
  Result<ConnectionOptions> options = connection_options(arguments.security);
  if (!options) return refuse(options.error());
  const Result<Engine> engine = Engine::create();
  if (!engine) return refuse(engine.error());
  print_host(diagnose_host(*engine));
  if (!arguments.url) return Exit::ok;

  if (arguments.timeout) options->stage_timeout = options->silence_timeout = *arguments.timeout;
  const auto stages = diagnose_peer(*engine, *arguments.url, *options);
  if (!stages) return refuse(stages.error());
  return print_stages(*arguments.url, *stages);
}

}  // namespace framewire::command
