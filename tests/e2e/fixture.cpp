#include "e2e/fixture.hpp"

#include <nlohmann/json.hpp>

namespace framewire::test {

Words split(const std::string& text) {
  Words words;
  std::istringstream stream(text);
  for (std::string word; stream >> word;) words.push_back(word);
  return words;
}

Report::Report(const std::string& path) {
  const auto json = nlohmann::json::parse(read_file(path));
  json.at("adapter").get_to(adapter);
  json.at("seconds").get_to(seconds);
  json.at("gbps").get_to(gbps);
  json.at("reconnects").get_to(reconnects);
  for (const auto& stream : json.at("streams")) {
    const auto& latency = stream.at("latency_us");
    streams.push_back({stream.at("name"), stream.at("format"), stream.at("delivered"),
                       stream.at("late"), stream.at("dropped"), stream.at("corrupt"),
                       stream.at("bytes"), latency.at("p50"), latency.at("p99"), latency.at("max"),
                       stream.at("unconfirmed"), stream.value("node", "")});
  }
}

const Report::Stream& Report::operator[](const std::string& name) const {
  for (const Stream& stream : streams) {
    if (stream.name == name) return stream;
  }
  throw std::runtime_error("the report has no stream " + name);
}

void Command::listen(const Words& arguments, const Words& wrapper) {
  receiver = std::make_unique<Process>(wrapper + framewire(Words{"recv", url} + arguments));
  url = receiver->wait_for("listening at ");
}

void Command::send(const std::string& source, const Words& arguments, const std::string& input) {
  Process sender(framewire(Words{"send", source, url} + arguments), input);
  const int status = sender.wait();
  sender_said = sender.errors();
  if (status != 0) throw std::runtime_error("send failed: " + sender_said);
  EXPECT_EQ(sender.output(), "");
  EXPECT_EQ(receiver->wait(), 0) << receiver->errors();
  url = "tcp://127.0.0.1:0";
}

std::string Command::carry(const std::string& source, const std::string& name,
                           const std::string& flags) {
  listen({directory / name});
  send(source, split("--fast " + flags));
  return directory / name;
}

void Command::wait_for_bytes(const std::string& path, std::uintmax_t bytes) {
  receiver->wait_until([&] { return std::filesystem::file_size(path) >= bytes; }, "record");
}

std::string Command::make(const std::string& name, const std::string& arguments) {
  output_of(split("ffmpeg -v error " + arguments) + Words{"file:" + directory / name});
  return directory / name;
}

std::string Command::make_clip(const std::string& name) {
  return make(name,
              "-f lavfi -i testsrc2=s=330x180:r=30000/1001:d=0.5 -f lavfi -i sine=r=44100:d=0.5 "
              "-ac 2 -pix_fmt yuv420p -c:v libx264 -c:a aac");
}

std::string Command::decode(const std::string& path, const std::string& arguments) {
  return output_of(Words{"ffmpeg", "-v", "error", "-i", "file:" + path} + split(arguments + " -"));
}

Words Command::pictures(const std::string& path, const std::string& arguments) {
  Words hashes;
  std::istringstream lines(decode(path, "-an -fps_mode passthrough " + arguments + " -f framemd5"));
  for (std::string line; std::getline(lines, line);) {
    if (!line.starts_with('#')) hashes.push_back(line.substr(line.rfind(' ') + 1));
  }
  if (hashes.empty()) throw std::runtime_error(path + " has no picture");
  return hashes;
}

std::string Command::samples(const std::string& path, const std::string& arguments) {
  const std::string bytes = decode(path, arguments);
  if (bytes.empty()) throw std::runtime_error(path + " has no sample");
  return std::to_string(bytes.size()) + " bytes, hash " +
         std::to_string(std::hash<std::string>()(bytes));
}

std::string Command::probe(const std::string& path, const std::string& entries,
                           const std::string& streams) {
  std::string lines;
  for (std::string& line :
       split(output_of({"ffprobe", "-v", "error", "-select_streams", streams, "-show_entries",
                        entries, "-of", "csv=p=0", "file:" + path}))) {
    if (line.ends_with(',')) line.pop_back();  // For a frame's side data.
    lines.append(lines.empty() ? "" : " ").append(line);
  }
  return lines;
}

}  // namespace framewire::test
