#pragma once

#include <functional>
#include <memory>
#include <string>
#include <string_view>

namespace framewire::detail::monitor {

struct Reply {
  int status = 200;
  std::string_view type = "text/plain; charset=utf-8";
  std::string body{};
};

/// HTTP without I/O: the bytes of a request in, the bytes of its response out. cpp-httplib's own
/// server gives each connection a thread and reads lines of any length, so it gets no socket.
class Http {
 public:
  using Router = std::function<Reply(std::string_view path, std::string_view host)>;

  struct Answer {
    std::string bytes;
    bool is_last = false;  ///< The connection is to be closed after it.
  };

  /// `router` sees only GET and HEAD.
  explicit Http(Router router);
  ~Http();

  /// `head` is a request up to its empty line.
  Answer answer(std::string_view head);

 private:
  class Server;
  std::unique_ptr<Server> server_;
};

}  // namespace framewire::detail::monitor
