#include "flags.hpp"

#include "avm_config.hpp"
#include "failure.hpp"
#include "help.hpp"

namespace framewire::cdi_test {
namespace {

template <std::size_t Count>
using Choices = std::array<std::string_view, Count>;

constexpr std::size_t kMaxConnections = 256;  // User data has a byte for the position.
constexpr std::size_t kMaxStreams = 256;
constexpr std::size_t kMaxConnectionNameBytes = 127;
constexpr std::uint64_t kMaxPayloadBytes = std::uint64_t{1} << 30;
constexpr std::chrono::milliseconds kAutomaticDelay{67};

ConnectionPlan& connection(TestPlan& plan) { return plan.connections.back(); }
StreamPlan& stream(TestPlan& plan) { return connection(plan).streams.back(); }

std::uint32_t count(Values& values, std::string_view what, std::uint32_t least = 0) {
  return static_cast<std::uint32_t>(values.number(what, least, INT32_MAX));
}

std::uint16_t short_number(Values& values, std::string_view what, std::uint16_t least) {
  return static_cast<std::uint16_t>(values.number(what, least, UINT16_MAX));
}

void set_adapter(TestPlan& plan, Values& values) {
  Choices<kTransports.size()> names;
  for (std::size_t index = 0; index < names.size(); ++index) names[index] = kTransports[index].name;
  plan.transport = &kTransports[values.choice("an adapter", names)];
}

void set_log_path(TestPlan& plan, Values& values) {
  if (!plan.log.path.empty()) values.refuse("cannot follow another --log or --logs");
  plan.log.path = values.text("a path");
  plan.log.per_connection = values.flag() == "--logs";
}

void set_log_level(TestPlan& plan, Values& values) {
  constexpr Choices<7> kLevels{"FATAL", "CRITICAL", "ERROR", "WARNING", "INFO", "VERBOSE", "DEBUG"};
  plan.log.level = static_cast<Severity>(values.choice("a level", kLevels));
}

void set_log_components(TestPlan& plan, Values& values) {
  constexpr Choices<5> kComponents{"GENERIC", "PAYLOAD_CONFIG", "PERFORMANCE_METRICS", "PROBE",
                                   "ENDPOINT_MANAGER"};
  std::vector<std::string> words(1);
  for (const char letter : values.text("a list of components")) {
    if (letter != ' ') words.back() += letter;
    if (letter == ' ' && !words.back().empty()) words.emplace_back();
  }
  if (words.back().empty()) words.pop_back();
  Values list(values.flag(), words);
  while (!list.empty()) {
    const std::string_view component = kComponents[list.choice("a component", kComponents)];
    plan.log.configs |= component == "PAYLOAD_CONFIG";
    plan.log.library_detail |= component == "PROBE" || component == "ENDPOINT_MANAGER";
  }
  values.adopt(list);
}

void skip_cloudwatch(TestPlan& plan, Values& values) {
  for (const char* what : {"a namespace", "a region", "a domain"}) values.text(what);
  plan.notices.emplace_back("--stats_cloudwatch does nothing: statistics are only printed");
}

void begin_connection(TestPlan& plan, Values& values) {
  if (plan.connections.size() == kMaxConnections) values.refuse("can be given 256 times at most");
  plan.connections.emplace_back();
  connection(plan).position = plan.connections.size() - 1;
  connection(plan).many_destinations = values.flag() == "--new_conns";
}

void begin_stream(TestPlan& plan, Values& values) {
  if (connection(plan).streams.size() == kMaxStreams) {
    values.refuse("can be given 256 times a connection at most");
  }
  connection(plan).streams.emplace_back();
}

void set_direction(TestPlan& plan, Values& values) {
  if (connection(plan).direction) values.refuse("cannot follow another --tx or --rx: add -X");
  connection(plan).direction = values.flag() == "--tx" ? Direction::tx : Direction::rx;
  connection(plan).avm = values.choice("a kind of payload", Choices<2>{"RAW", "AVM"}) == 1;
}

/// What --dest_port and --remote_ip set.
Place& place(TestPlan& plan, Values& values) {
  ConnectionPlan& last = connection(plan);
  if (last.streams.empty() == last.many_destinations) {
    values.refuse(last.many_destinations ? "follows -S in a connection begun with -XS"
                                         : "comes before the first -S, unless -XS is used");
  }
  return last.streams.empty() ? last.place : stream(plan).destination;
}

void set_delay(TestPlan& plan, Values& values) {
  Duration& delay = connection(plan).rx_delay;
  if (values.take_if("automatic")) {
    delay = kAutomaticDelay;
  } else if (values.take_if("disabled")) {
    delay = {};
  } else {
    delay = std::chrono::milliseconds(values.number("automatic, disabled or milliseconds", 0, 100));
  }
}

void set_name(TestPlan& plan, Values& values) {
  connection(plan).name = values.text("a name");
  if (connection(plan).name.size() > kMaxConnectionNameBytes) values.refuse("has over 127 bytes");
}

void set_pattern(TestPlan& plan, Values& values) {
  constexpr Choices<6> kPatterns{"SAME", "INC", "SHL", "SHR", "NONE", "IGNORE"};
  stream(plan).pattern = static_cast<Pattern>(values.choice("a pattern", kPatterns));
}

/// The stream that an --avm_ flag describes.
StreamPlan& undescribed_stream(TestPlan& plan, Values& values) {
  if (stream(plan).config || stream(plan).any_config) {
    values.refuse("cannot follow another --avm_ flag: add -S");
  }
  return stream(plan);
}

template <cdi::Config (*Read)(Values&)>
void set_config(TestPlan& plan, Values& values) {
  StreamPlan& described = undescribed_stream(plan, values);
  described.config = Read(values);
}

template <std::string (*Describe)(Values&)>
void answer(TestPlan& plan, Values& values) {
  plan.answer = Describe(values);
}

constexpr auto kFlags = std::to_array<Flag>({
    {Scope::global, "--adapter", "-ad", "NAME",
     "EFA, SOCKET_LIBFABRIC or SOCKET to an AWS CDI peer;\n"
     "TCP, VERBS, NATIVE_EFA, FABRIC, SHM or AUTO to Framewire",
     set_adapter},
    {Scope::global, "--url_options", "-uo", "TEXT", "the adapter's options, as in device=rxe0&gid=1",
     [](TestPlan& plan, Values& values) { plan.url_options = values.text("NAME=VALUE&..."); }},
    {Scope::global, "--libfabric", "-lf", "PATH", "the libfabric to load, if not the system's",
     [](TestPlan& plan, Values& values) { plan.libraries.libfabric = values.text("a path"); }},
    {Scope::global, "--local_ip", "-lip", "IP", "accepted; the route or --bind_ip picks the device",
     [](TestPlan& /*plan*/, Values& values) { values.ip_address(); }},
    {Scope::global, "--conn_timeout", "-ct", "SECONDS", "how long to wait for a peer (600)",
     [](TestPlan& plan, Values& values) {
       plan.connect_timeout = std::chrono::seconds(count(values, "seconds", 1));
     }},
    {Scope::global, "--num_loops", "-nl", "COUNT", "runs of the whole test; 0 is endless (1)",
     [](TestPlan& plan, Values& values) { plan.loops = count(values, "a count"); }},
    {Scope::global, "--no_payload_user_data", "-nopud", "",
     "do not compare user data, timestamps and configs",
     [](TestPlan& plan, Values& /*values*/) { plan.checks_user_data = false; }},
    {Scope::global, "--exact_timestamps", "-ets", "",
     "send the timestamps of the SDK's main branch (the default)",
     [](TestPlan& plan, Values& /*values*/) { plan.stamp_rule = StampRule::exact; }},
    {Scope::global, "--drifting_timestamps", "-dts", "",
     "send the timestamps of the SDK's releases up to 3.0.2",
     [](TestPlan& plan, Values& /*values*/) { plan.stamp_rule = StampRule::drifting; }},
    {Scope::global, "--log", "-l", "PATH", "log there, and the library's lines to SDK_NAME beside it",
     set_log_path},
    {Scope::global, "--logs", "-L", "PATH", "the same, and each connection to PATH_NAME.log",
     set_log_path},
    {Scope::global, "--stderr", "-err", "", "also write errors to standard error",
     [](TestPlan& plan, Values& /*values*/) { plan.log.errors_to_stderr = true; }},
    {Scope::global, "--log_level", "-ll", "LEVEL",
     "FATAL, CRITICAL, ERROR, WARNING, INFO, VERBOSE or DEBUG (DEBUG)", set_log_level},
    {Scope::global, "--log_component", "-lc", "LIST",
     "PAYLOAD_CONFIG logs configs; PROBE or ENDPOINT_MANAGER, the library's detail",
     set_log_components},
    {Scope::global, "--log_timestamps", "-lt", "", "log each payload's timestamp step",
     [](TestPlan& plan, Values& /*values*/) { plan.log.timestamps = true; }},
    {Scope::global, "--multiwindow", "-mwin", "", "accepted, with a notice",
     [](TestPlan& plan, Values& /*values*/) {
       plan.notices.emplace_back("--multiwindow does nothing: output is plain lines");
     }},
    {Scope::global, "--stats_cloudwatch", "-st", "A B C", "accepted, with a notice",
     skip_cloudwatch},
    {Scope::global, "--help", "-h", "", "this text", answer<describe_flags>},
    {Scope::global, "--help_video", "-hv", "[VERSION]", "the values of --avm_video",
     answer<describe_video_values>},
    {Scope::global, "--help_audio", "-ha", "[VERSION]", "the values of --avm_audio",
     answer<describe_audio_values>},
    {Scope::global, "--help_riff", "-hr", "[FILE]", "the RIFF format, or a file's payloads",
     answer<describe_riff>},
    {Scope::global, "--help_stats", "-hs", "", "the statistics table", answer<describe_statistics>},
    {Scope::global, "--version", "-v", "", "Framewire's version", answer<describe_version>},
    {Scope::global, "--new_conn", "-X", "", "begin a connection", begin_connection},
    {Scope::global, "--new_conns", "-XS", "",
     "begin an AVM sender whose streams each name a destination", begin_connection},

    {Scope::connection, "--tx", "-tx", "RAW|AVM", "send", set_direction},
    {Scope::connection, "--rx", "-rx", "RAW|AVM", "receive", set_direction},
    {Scope::connection, "--dest_port", "-dpt", "PORT", "the receiver's port",
     [](TestPlan& plan, Values& values) {
       Place& where = place(plan, values);
       where.port = short_number(values, "a port", 0);
     }},
    {Scope::connection, "--remote_ip", "-rip", "IP", "the receiver's address, to send",
     [](TestPlan& plan, Values& values) {
       Place& where = place(plan, values);
       where.ip = values.ip_address();
     }},
    {Scope::connection, "--bind_ip", "-bip", "IP", "this end's address (every interface)",
     [](TestPlan& plan, Values& values) { connection(plan).bind_ip = values.ip_address(); }},
    {Scope::connection, "--rate", "-rt", "N[/D]", "payloads a second on each stream",
     [](TestPlan& plan, Values& values) { connection(plan).rate = values.rate(); }},
    {Scope::connection, "--num_transactions", "-tnum", "COUNT",
     "payloads on each stream; 0 is endless (0)",
     [](TestPlan& plan, Values& values) { connection(plan).payloads = count(values, "a count"); }},
    {Scope::connection, "--tx_timeout", "-to", "MICROSECONDS",
     "the latency past which a payload is late (one period)",
     [](TestPlan& plan, Values& values) {
       const std::chrono::microseconds timeout(count(values, "microseconds"));
       if (timeout.count() != 0) connection(plan).tx_timeout = timeout;
     }},
    {Scope::connection, "--buffer_type", "-bt", "SGL|LINEAR",
     "pass payloads as lists of fragments, or in one piece (LINEAR)",
     [](TestPlan& plan, Values& values) {
       connection(plan).scatter_gather = values.choice("a type", Choices<2>{"SGL", "LINEAR"}) == 0;
     }},
    {Scope::connection, "--rx_buffer_delay", "-rbd", "MS",
     "even out arrivals by timestamp: 0 to 100, automatic or disabled (0)", set_delay},
    {Scope::connection, "--keep_alive", "-ka", "", "carry on after payload errors, and pass",
     [](TestPlan& plan, Values& /*values*/) { connection(plan).keep_alive = true; }},
    {Scope::connection, "--connection_name", "-name", "NAME", "its name in logs", set_name},
    {Scope::connection, "--core", "-core", "CPU", "pin its I/O thread",
     [](TestPlan& plan, Values& values) { connection(plan).core = count(values, "a CPU number"); }},
    {Scope::connection, "--thread_conn", "-tc", "NUMBER",
     "connections with one number share an I/O thread",
     [](TestPlan& plan, Values& values) { connection(plan).thread = count(values, "a number", 1); }},
    {Scope::connection, "--stats_period", "-stp", "SECONDS", "between rows of statistics (1)",
     [](TestPlan& plan, Values& values) {
       connection(plan).stats_period = std::chrono::seconds(count(values, "seconds"));
     }},
    {Scope::connection, "--new_stream", "-S", "", "begin a stream", begin_stream},

    {Scope::stream, "--payload_size", "-psz", "BYTES", "of each payload; with --riff, the largest",
     [](TestPlan& plan, Values& values) {
       stream(plan).payload_bytes = values.number("a size in bytes", 1, kMaxPayloadBytes);
     }},
    {Scope::stream, "--id", "-id", "ID", "an AVM stream's identifier",
     [](TestPlan& plan, Values& values) {
       stream(plan).id = short_number(values, "an identifier", 0);
     }},
    {Scope::stream, "--pattern", "-pat", "NAME",
     "SAME, INC, SHL, SHR, NONE or IGNORE (sender INC, receiver NONE)", set_pattern},
    {Scope::stream, "--pat_start", "-pst", "HEX", "the pattern's seed (0)",
     [](TestPlan& plan, Values& values) { stream(plan).seed = values.hex(); }},
    {Scope::stream, "--file_read", "-fr", "PATH", "the payloads to send or to expect",
     [](TestPlan& plan, Values& values) { stream(plan).file_read = values.text("a path"); }},
    {Scope::stream, "--file_write", "-fw", "PATH", "store the payloads received, replacing the file",
     [](TestPlan& plan, Values& values) { stream(plan).file_write = values.text("a path"); }},
    {Scope::stream, "--riff", "-riff", "", "those files are RIFF, and payloads vary in size",
     [](TestPlan& plan, Values& /*values*/) { stream(plan).riff = true; }},
    {Scope::stream, "--config_skip", "-cskp", "COUNT",
     "payloads without a config after each with one (0)",
     [](TestPlan& plan, Values& values) { stream(plan).config_skip = count(values, "a count"); }},
    {Scope::stream, "--avm_video", "-vid", "VALUES", "video; see --help_video",
     set_config<read_video_config>},
    {Scope::stream, "--avm_audio", "-aud", "VALUES", "audio; see --help_audio",
     set_config<read_audio_config>},
    {Scope::stream, "--avm_anc", "-anc", "[VERSION]", "ancillary data",
     set_config<read_ancillary_config>},
    {Scope::stream, "--avm_autorx", "-arx", "", "receive and log any baseline config",
     [](TestPlan& plan, Values& values) { undescribed_stream(plan, values).any_config = true; }},
});

}  // namespace

std::span<const Flag> all_flags() { return kFlags; }

}  // namespace framewire::cdi_test
