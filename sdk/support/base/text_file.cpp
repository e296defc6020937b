#include "base/text_file.hpp"

#include <fcntl.h>
#include <rapidjson/encodedstream.h>
#include <rapidjson/memorystream.h>

#include <algorithm>
#include <cerrno>

#include "base/descriptor.hpp"
#include "base/errors.hpp"

namespace framewire::detail {

Result<void> read_up_to(const std::string& path, std::size_t limit, std::string_view action,
                        std::string& bytes) {
  constexpr std::size_t kChunkBytes = 65536;
  const Descriptor file(::open(path.c_str(), O_RDONLY | O_CLOEXEC));
  if (!file) return system_error(action, errno);
  for (std::size_t size = 0;;) {
    bytes.resize(std::min(size + kChunkBytes, limit + 1));
    const ssize_t count = ::read(file.get(), &bytes[size], bytes.size() - size);
    if (count < 0 && errno != EINTR) return system_error(action, errno);
    if (count > 0) size += static_cast<std::size_t>(count);
    bytes.resize(size);
    if (count == 0) return {};
  }
}

Result<void> decode_text(std::string_view bytes, std::string& text) {
  using ToUtf8 = rapidjson::Transcoder<rapidjson::AutoUTF<char32_t>, rapidjson::UTF8<>>;
  struct {
    void Put(char byte) { text += byte; }
    std::string& text;
  } out{text};
  rapidjson::MemoryStream memory(bytes.data(), bytes.size());
  rapidjson::AutoUTFInputStream<char32_t, rapidjson::MemoryStream> in(memory);
  text.clear();
  while (in.Peek() != 0 || in.Tell() < bytes.size()) {
    if (in.GetType() == rapidjson::kUTF8) {
      text += static_cast<char>(in.Take());
    } else if (!ToUtf8::Transcode(in, out)) {
      return fail(Errc::malformed, "the file starts as UTF-16 or UTF-32 text, but line {} is not",
                  1 + std::ranges::count(text, '\n'));
    }
  }
  return {};
}

}  // namespace framewire::detail
