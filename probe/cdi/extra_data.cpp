#include "probe/cdi/extra_data.hpp"

namespace framewire::probe::cdi {
namespace {

constexpr std::size_t kUriFieldBytes = kMaxUriBytes + 1;
constexpr std::size_t kAlignmentBytes = 3;

static_assert(kStreamIdBytes + kUriFieldBytes + kMaxConfigBytes + kAlignmentBytes +
                  sizeof(std::uint32_t) ==
              kMaxExtraBytes);

}  // namespace

Bytes encode(const AvmExtra& extra, std::span<std::byte, kMaxExtraBytes> buffer) noexcept {
  FieldWriter writer(buffer);
  writer.put(extra.stream_id);
  if (extra.config) {
    writer.put_padded(bytes_of(extra.config->uri), kUriFieldBytes);
    writer.put_padded(bytes_of(extra.config->data), kMaxConfigBytes + kAlignmentBytes);
    writer.put(static_cast<std::uint32_t>(extra.config->data.size()));
  }
  return buffer.first(writer.size());
}

std::optional<AvmExtra> decode_extra(Bytes extra) noexcept {
  if (extra.size() < kStreamIdBytes) return std::nullopt;
  FieldReader reader(extra);
  AvmExtra decoded{.stream_id = reader.take<std::uint16_t>()};
  // Any other size, such as that of the configs of SDK 1.x, gives the identifier alone.
  if (extra.size() != kMaxExtraBytes) return decoded;

  const std::string_view uri = terminated_text_of(reader.take(kUriFieldBytes));
  const Bytes data = reader.take(kMaxConfigBytes + kAlignmentBytes);
  const auto data_bytes = reader.take<std::uint32_t>();
  if (data_bytes > kMaxConfigBytes) return std::nullopt;
  decoded.config = {uri, text_of(data.first(data_bytes))};
  return decoded;
}

}  // namespace framewire::probe::cdi
