#include "gstreamer/fixture.hpp"

#include <algorithm>
#include <random>

namespace framewire::test {

Words words_of(const std::string& text) {
  Words words;
  std::istringstream stream(text);
  for (std::string word; stream >> word;) words.push_back(word);
  return words;
}

Launch::Launch(const std::string& pipeline)
    : Process(Words{"gst-launch-1.0", "--gst-plugin-load=" FRAMEWIRE_PLUGIN, "--no-fault", "-v"} +
              words_of(pipeline)) {}

void Launch::wait_to_say(const std::string& words) {
  wait_until([&] { return said().find(words) != std::string::npos; }, "say \"" + words + '"');
}

std::string Launch::url() {
  const std::string lead = "listening-url = ";
  std::size_t start = 0;
  std::size_t end = 0;
  wait_until(
      [&] {
        start = output().find(lead);
        end = output().find('\n', start);
        return end != std::string::npos;
      },
      "listen");
  const std::string url = output().substr(start + lead.size(), end - start - lead.size());
  return url.substr(0, url.find('?'));
}

std::uint64_t Launch::count(const std::string& element, const std::string& field) const {
  const std::string lead = ' ' + field + "=(guint64)";
  std::string text = output();
  std::erase(text, '\\');
  const std::size_t start = text.find(lead, text.find(':' + element + ": stats = "));
  if (start == std::string::npos) throw std::runtime_error("no " + field + " in: " + said());
  return std::stoull(text.substr(start + lead.size()));
}

void Launch::finish(bool may_warn) {
  if (wait() != 0) throw std::runtime_error("the pipeline failed: " + said());
  // A loaded machine can keep a peer away for long enough to be remarked on.
  std::string text = said();
  const auto occurrences = [&](const std::string& words) {
    int found = 0;
    for (auto at = text.find(words); at != std::string::npos; at = text.find(words, at + 1))
      ++found;
    return found;
  };
  EXPECT_TRUE(may_warn || occurrences("WARNING") == occurrences("still without")) << text;
}

void Gstreamer::SetUpTestSuite() {
  setenv("GST_REGISTRY", FRAMEWIRE_GST_REGISTRY, 1);
  setenv("G_DEBUG", "fatal-criticals", 1);
  setenv("LC_ALL", "C.UTF-8", 1);
  unsetenv("GST_PLUGIN_PATH");
}

std::string Gstreamer::pictures(int frames, const std::string& caps) {
  return "videotestsrc horizontal-speed=6 num-buffers=" + std::to_string(frames) +
         " ! video/x-raw," + caps;
}

std::string Gstreamer::sound(int buffers, const std::string& caps, int samples) {
  return "audiotestsrc freq=997 num-buffers=" + std::to_string(buffers) +
         " samplesperbuffer=" + std::to_string(samples) + " ! audio/x-raw," + caps;
}

std::string Gstreamer::file_sink(const std::string& name) const {
  return "filesink async=false buffer-mode=unbuffered location=" + directory / name;
}

std::string Gstreamer::file(const std::string& name) const { return read_file(directory / name); }

std::string Gstreamer::reference(const std::string& source) const {
  Launch(source + " ! " + file_sink("reference")).finish();
  return file("reference");
}

std::string Gstreamer::shared_memory_url() {
  return "shm://gstreamer-" + std::to_string(getpid()) + '-' +
         std::to_string(std::random_device()());
}

testing::AssertionResult same_bytes(const std::string& actual, const std::string& expected) {
  if (expected.empty()) return testing::AssertionFailure() << "nothing is expected";
  if (actual == expected) return testing::AssertionSuccess();
  const auto differing =
      std::mismatch(actual.begin(), actual.end(), expected.begin(), expected.end()).first;
  return testing::AssertionFailure() << actual.size() << " bytes for " << expected.size()
                                     << ", differing from byte " << differing - actual.begin();
}

}  // namespace framewire::test
