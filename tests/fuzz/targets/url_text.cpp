#include <tuple>

#include "fuzz/targets.hpp"
#include "net/url.hpp"

namespace framewire::fuzz {
namespace {

auto url_fields(const detail::Url& url) {
  return std::tie(url.scheme, url.host, url.port, url.listens, url.bind, url.dscp, url.family,
                  url.options);
}

}  // namespace

void url_text(Bytes bytes) {
  const auto url = detail::Url::parse(as_text(bytes));
  if (!url) return FUZZ_REQUIRE(is_one_line(url.error().message()));
  const std::string text = url->to_string();
  FUZZ_REQUIRE(is_one_line(text));
  const auto again = detail::Url::parse(text);
  // Escapes can take a long URL past the limit.
  if (!again) return FUZZ_REQUIRE(again.error().code() == Errc::limit_exceeded);
  FUZZ_REQUIRE(url_fields(*again) == url_fields(*url));
}

}  // namespace framewire::fuzz
