#include "help.hpp"

#include "failure.hpp"
#include "flags.hpp"
#include "framewire/ancillary.hpp"
#include "framewire/riff.hpp"
#include "framewire/version.hpp"

namespace framewire::cdi_test {
namespace {

constexpr std::size_t kHelpColumn = 36;

Result<std::string> list_payloads(const std::string& path) {
  auto reader = RiffReader::open(path);
  FRAMEWIRE_TRY(reader);
  std::string text;
  for (std::uint64_t index = 0;; ++index) {
    const auto payload = reader->next();
    FRAMEWIRE_TRY(payload);
    if (!*payload) return text + fmt::format("{} payloads\n", index);
    text += fmt::format("{:6}: {} bytes", index, (*payload)->size());
    const AncillaryData data = parse_ancillary(**payload);
    for (const AncillaryPacket& packet : data.packets) {
      text +=
          fmt::format(", {:02x}/{:02x} ({})", packet.id.did, packet.id.sdid, to_string(packet.id));
    }
    text += data.damage.empty() ? "\n" : ", not sound ancillary data\n";
  }
}

}  // namespace

std::string describe_flags(Values& /*values*/) {
  constexpr std::array<std::string_view, 3> kHeadings{
      "Global flags, anywhere", "Connection flags, after -X or -XS", "Stream flags, after -S"};
  std::string text =
      "Sends and checks test payloads, with the command line of AWS CDI's cdi_test.\n\n"
      "  framewire-cdi-test GLOBAL... -X CONNECTION... -S STREAM... [-S ...] [-X ...]\n"
      "  framewire-cdi-test @FILE\n";
  std::optional<Scope> scope;
  for (const Flag& flag : all_flags()) {
    if (std::exchange(scope, flag.scope) != flag.scope) {
      text += fmt::format("\n{}:\n", kHeadings[static_cast<std::size_t>(flag.scope)]);
    }
    const std::string form = fmt::format("  {:<7}{} {}", flag.short_name, flag.name, flag.values);
    text += fmt::format("{:<{}}", form, kHelpColumn);
    for (const char letter : flag.help) {
      text += letter;
      if (letter == '\n') text.append(kHelpColumn, ' ');
    }
    text += '\n';
  }
  return text + "\nThe exit status is 0 if the test passed, and otherwise 1.\n";
}

std::string describe_riff(Values& values) {
  if (values.empty()) {
    return "A RIFF file holds payloads of differing sizes. It starts with \"RIFF\", its size less "
           "8,\n"
           "and \"CDI \". Each payload is then \"ANC \", its size, and its bytes, with no "
           "padding.\n"
           "Sizes take four bytes, little-endian. --help_riff FILE lists a file's payloads.\n";
  }
  const auto list = list_payloads(values.text("a path"));
  if (list) return *list;
  values.refuse(fmt::format("cannot list it: {}", list.error().message()));
  return {};
}

std::string describe_statistics(Values& /*values*/) {
  return "Each connection prints a row every --stats_period, and one at its end.\n"
         "  Success, Errors, Late  payloads since the start\n"
         "  Min, Max               latency in microseconds since the start\n"
         "  Min to Count           latency and payloads since the last row\n"
         "  CPU%                   the whole program's share of one core since the last row\n"
         "  Drop Count             times that the peer was lost\n"
         "  Retries                times that it came back\n"
         "Latency runs from the send call until the receiver has the payload. An AWS CDI peer\n"
         "never says when that is, so there a sender counts until the payload has left.\n";
}

std::string describe_version(Values& /*values*/) {
  return fmt::format("framewire-cdi-test {}\n", version());
}

}  // namespace framewire::cdi_test
