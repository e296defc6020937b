#include "run.hpp"

#include <algorithm>
#include <thread>

#include "end.hpp"
#include "failure.hpp"

namespace framewire::cdi_test {
namespace {

constexpr Duration kPauseBetweenLoops = std::chrono::seconds(1);

Severity severity_of(LogLevel level) {
  switch (level) {
    case LogLevel::error: return Severity::error;
    case LogLevel::warning: return Severity::warning;
    case LogLevel::info: return Severity::verbose;
    default: return Severity::debug;
  }
}

Result<Engine> make_engine(const TestPlan& test, const ConnectionPlan& connection, const Log& log) {
  EngineOptions options{.log_level = test.log.library_detail ? LogLevel::debug : LogLevel::warning,
                        .libraries = test.libraries};
  options.log = [log](LogLevel level, std::string_view line) {
    log.write(severity_of(level), "{}", line);
  };
  if (connection.core) options.cores = {*connection.core};
  auto engine = Engine::create(std::move(options));
  return engine || !connection.core ? engine : engine.error().within("--core");
}

/// An engine has one I/O thread, so connections that share a thread share an engine.
Result<std::vector<Setting>> make_settings(const TestPlan& test, const Log& log,
                                           const std::atomic<int>& signal) {
  const auto library_log = log.of_library();
  FRAMEWIRE_TRY(library_log);
  std::vector<Setting> settings;
  for (const ConnectionPlan& connection : test.connections) {
    const auto own_log = log.of_connection(connection.name);
    FRAMEWIRE_TRY(own_log);
    const auto own_library_log = test.log.per_connection ? own_log->of_library() : library_log;
    FRAMEWIRE_TRY(own_library_log);
    const auto mate = std::find_if(settings.begin(), settings.end(), [&](const Setting& other) {
      return connection.thread && other.connection.thread == connection.thread;
    });
    const auto engine =
        mate == settings.end() ? make_engine(test, connection, *own_library_log) : mate->engine;
    FRAMEWIRE_TRY(engine);
    settings.push_back({test, connection, signal, *engine, *own_log});
  }
  return settings;
}

Result<bool> run_once(const std::vector<Setting>& settings) {
  std::vector<std::unique_ptr<End>> ends;
  for (const Setting& setting : settings) {
    ends.push_back(setting.connection.sends() ? make_sending_end(setting)
                                              : make_receiving_end(setting));
    const auto opened = ends.back()->open();
    if (!opened) return opened.error().within(setting.connection.name);
  }
  std::atomic<bool> passed = true;
  std::vector<std::thread> threads;
  threads.reserve(ends.size());
  for (std::size_t index = 0; index < ends.size(); ++index) {
    threads.emplace_back([&passed, &end = *ends[index], &setting = settings[index]] {
      Tally tally(setting.connection, setting.log);
      end.run(tally);
      tally.print_summary();
      // An endless test has no other way to end.
      const bool is_cut_short = setting.signal != 0 && setting.connection.payloads != 0;
      if (tally.has_failed() || is_cut_short) passed = false;
    });
  }
  for (std::thread& thread : threads) thread.join();
  return passed.load();
}

}  // namespace

std::string Setting::url_of(const Place& place) const {
  const Transport& transport = *test.transport;
  std::string url(transport.scheme);
  if (transport.is_local()) {
    url += fmt::format("cdi-test-{}", *place.port);
  } else {
    const bool is_ipv6 = place.ip.find(':') != std::string::npos;
    url += fmt::format("{}:{}", is_ipv6 ? '[' + place.ip + ']' : place.ip, *place.port);
  }
  const bool binds = connection.sends() && !connection.bind_ip.empty() && !transport.is_local();
  char separator = '?';
  for (const std::string& options : {std::string(transport.options), test.url_options,
                                     binds ? "bind=" + connection.bind_ip : ""}) {
    if (!options.empty()) url += std::exchange(separator, '&') + options;
  }
  return url;
}

Result<bool> run_test(const TestPlan& plan, const std::atomic<int>& signal) {
  const auto log = Log::open(plan.log);
  FRAMEWIRE_TRY(log);
  for (const std::string& notice : plan.notices) log->write(Severity::warning, "{}", notice);
  const auto settings = make_settings(plan, *log, signal);
  FRAMEWIRE_TRY(settings);

  Result<bool> passed = run_once(*settings);
  for (std::uint64_t loop = 1; loop != plan.loops && passed && *passed && signal == 0; ++loop) {
    std::this_thread::sleep_for(kPauseBetweenLoops);
    log->write(Severity::info, "loop {}", loop + 1);
    if (signal == 0) passed = run_once(*settings);
  }
  log->print(passed && *passed ? "** Tests PASSED **\n" : "** Tests FAILED **\n");
  return passed;
}

}  // namespace framewire::cdi_test
