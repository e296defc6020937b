#include "conformance/conformance.hpp"

namespace framewire::test {

std::string_view describe(Feature feature) {
  switch (feature) {
    case Feature::confirmation: return "confirmation of each payload";
    case Feature::labels: return "streams' names and attributes, and metadata of any length";
    case Feature::any_format: return "formats beyond a fixed set, in any mixture";
    case Feature::empty_payloads: return "empty payloads";
    case Feature::modes: return "a choice of transfer modes, and delivery as a list";
    case Feature::slices: return "slices";
    case Feature::grants: return "grants, by which a sender knows of its receiver's room";
    case Feature::replies: return "messages and refusals from the receiver";
    case Feature::continuity: return "the sender's sequence numbers, ends of streams and goodbye";
    case Feature::roles: return "a sender that listens";
    case Feature::second_path: return "a second path";
    case Feature::examination: break;
  }
  return "a way to be examined";
}

std::vector<TransferMode> Conformance::modes(std::vector<TransferMode> wanted) {
  if (!has(Feature::modes)) wanted = {TransferMode::automatic};
  return wanted;
}

Format Conformance::small_format(std::uint32_t max_bytes) {
  if (has(Feature::any_format)) return RawFormat{max_bytes};
  return AncillaryFormat{.max_bytes = max_bytes};
}

void Conformance::SetUp() {
  const std::string reason = GetParam().why_skipped ? GetParam().why_skipped() : "";
  if (!reason.empty()) GTEST_SKIP() << reason;
}

void Conformance::TearDown() {
  if (trouble_expected_) return;
  for (const std::string& warning : warnings()) {
    // Without a goodbye, a peer that closes looks like one that is lost.
    if (!has(Feature::continuity) && contains(warning, ": disconnected: ")) continue;
    ADD_FAILURE() << "a healthy run logged: " << warning;
  }
}

std::vector<std::string> Conformance::warnings() const {
  const std::lock_guard lock(log_->mutex);
  return log_->warnings;
}

Engine Conformance::make_engine() {
  const auto keep = [log = log_](LogLevel /*level*/, std::string_view line) {
    const std::lock_guard lock(log->mutex);
    log->warnings.emplace_back(line);
  };
  return must(Engine::create(
      {.log = keep, .log_level = LogLevel::warning, .libraries = GetParam().libraries}));
}

Receiver Conformance::open_receiver(ReceiverOptions options) {
  if (options.from.empty()) options.from = {GetParam().listen_url()};
  const Duration silence = options.connection.silence_timeout;
  options.connection = GetParam().connection;
  if (silence != ConnectionOptions().silence_timeout) options.connection.silence_timeout = silence;
  return must(Receiver::open(make_engine(), std::move(options)));
}

Sender Conformance::open_sender(const std::string& listening_url, SenderOptions options) {
  if (!listening_url.empty()) options.to.emplace_back(dial_url(listening_url));
  const Duration silence = options.connection.silence_timeout;
  options.connection = GetParam().connection;
  if (silence != ConnectionOptions().silence_timeout) options.connection.silence_timeout = silence;
  options.completion_events = true;
  return must(Sender::open(make_engine(), std::move(options)));
}

Pair Conformance::connect(ReceiverOptions receiver_options, SenderOptions sender_options) {
  Receiver receiver = open_receiver(std::move(receiver_options));
  Sender sender = open_sender(receiver.listening_urls().at(0), std::move(sender_options));
  const auto event = expect_next<ConnectionEvent>(sender);
  if (event.state != ConnectionState::connected) throw std::runtime_error(event.reason);
  EXPECT_EQ(expect_next<ConnectionEvent>(receiver).state, ConnectionState::connected);
  return {std::move(receiver), std::move(sender)};
}

std::string Conformance::dial_url(const std::string& listening_url) {
  return GetParam().dial_url ? GetParam().dial_url(listening_url) : listening_url;
}

std::string Conformance::with_option(const std::string& url, const std::string& option) {
  return url + (url.find('?') == std::string::npos ? '?' : '&') + option;
}

std::string Conformance::vacant_url() { return open_receiver().listening_urls().at(0); }

std::unique_ptr<Process> start_peer(const AdapterUnderTest& adapter, const std::string& role,
                                    const std::string& url) {
  const LibraryPaths& libraries = adapter.libraries;
  const std::string program =
      std::filesystem::read_symlink("/proc/self/exe").replace_filename("conformance_peer");
  return std::make_unique<Process>(Words{program, role, url, libraries.libfabric,
                                         libraries.libibverbs, libraries.librdmacm,
                                         adapter.connection.key ? kTestKey : ""});
}

}  // namespace framewire::test
