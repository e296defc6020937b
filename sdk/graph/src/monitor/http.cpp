#include "monitor/http.hpp"

#include <httplib.h>

#include <csignal>
#include <utility>

namespace framewire::detail::monitor {

namespace {

// Which of these are virtual differs between the library's releases, so none can say `override`.
// NOLINTBEGIN(modernize-use-override, readability-convert-member-functions-to-static)
class MemoryStream final : public httplib::Stream {
 public:
  MemoryStream(std::string_view input, std::string& output) : input_(input), output_(&output) {}

  [[nodiscard]] bool is_readable() const { return true; }
  [[nodiscard]] bool is_writable() const { return true; }
  [[nodiscard]] bool wait_readable() const { return true; }
  [[nodiscard]] bool wait_writable() const { return true; }
  ssize_t read(char* bytes, size_t size) {
    const std::size_t taken = input_.copy(bytes, size);
    input_.remove_prefix(taken);
    return static_cast<ssize_t>(taken);
  }
  ssize_t write(const char* bytes, size_t size) {
    output_->append(bytes, size);
    return static_cast<ssize_t>(size);
  }
  void get_remote_ip_and_port(std::string& /*ip*/, int& /*port*/) const {}
  void get_local_ip_and_port(std::string& /*ip*/, int& /*port*/) const {}
  [[nodiscard]] socket_t socket() const { return INVALID_SOCKET; }
  [[nodiscard]] time_t duration() const { return 0; }

 private:
  std::string_view input_;
  std::string* output_;
};
// NOLINTEND(modernize-use-override, readability-convert-member-functions-to-static)

}  // namespace

class Http::Server final : public httplib::Server {
 public:
  /// The call that the library gives its subclasses. Later releases also take both ends' addresses.
  template <typename... Rest>
  bool process(httplib::Stream& stream, Rest&... rest) {
    if constexpr (requires { this->process_request(stream, rest...); }) {
      return process_request(stream, rest...);
    } else {
      return process_request(stream, "", 0, "", 0, rest...);
    }
  }
};

Http::Http(Router router) {
  // The library's constructor ignores SIGPIPE for the whole process, which is not ours to decide.
  struct sigaction before{};
  sigaction(SIGPIPE, nullptr, &before);
  server_ = std::make_unique<Server>();
  sigaction(SIGPIPE, &before, nullptr);

  server_->set_default_headers(
      {{"Cache-Control", "no-store"},
       {"Content-Security-Policy", "default-src 'self'; img-src 'self' data:; base-uri 'none'"},
       {"Cross-Origin-Resource-Policy", "same-origin"},
       {"X-Content-Type-Options", "nosniff"}});
  server_->set_pre_routing_handler(
      [router = std::move(router)](const httplib::Request& request, httplib::Response& response) {
        const bool reads = request.method == "GET" || request.method == "HEAD";
        const Reply reply = reads ? router(request.path, request.get_header_value("Host"))
                                  : Reply{.status = 405, .body = "the monitor is read-only\n"};
        if (!reads) response.set_header("Allow", "GET, HEAD");
        response.status = reply.status;
        response.set_content(reply.body, std::string(reply.type));
        return Server::HandlerResponse::Handled;
      });
}

Http::~Http() = default;

Http::Answer Http::answer(std::string_view head) {
  // Ranges and compression would let a short request ask for a great deal of work.
  const auto simplify = [](httplib::Request& request) {
    request.ranges.clear();
    request.headers.erase("Accept-Encoding");
  };
  Answer answer;
  MemoryStream stream(head, answer.bytes);
  // No body is ever read, so nothing can follow a request that may have one.
  const bool may_have_body = !head.starts_with("GET ") && !head.starts_with("HEAD ");
  const bool understood = server_->process(stream, may_have_body, answer.is_last, simplify);
  answer.is_last = answer.is_last || may_have_body || !understood;
  return answer;
}

}  // namespace framewire::detail::monitor
