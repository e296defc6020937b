#pragma once

#include <map>
#include <string>
#include <utility>

#include "framewire/result.hpp"
#include "json/problems.hpp"
#include "net/url.hpp"

namespace framewire::detail {

bool is_loopback(const Url& url);

/// The ports and files that the parts of a graph take, none of which may be taken twice.
class Claims {
 public:
  struct Claimant {
    std::string host;
    std::string title;  ///< Such as `node "clip"`.
    json::Place place;
  };

  explicit Claims(json::Problems& problems) noexcept : problems_(problems) {}

  void listen(const Url& url, const Claimant& claimant);
  void use_file(const std::string& path, bool writes, const Claimant& claimant);
  /// The first file that two hosts could not both have, were they to run on one machine.
  [[nodiscard]] const Result<void>& as_one_machine() const noexcept { return as_one_machine_; }

 private:
  struct FileUse {
    std::string title;
    bool exclusive;
  };

  json::Problems& problems_;
  /// By host and port, and then by address.
  std::map<std::pair<std::string, std::string>, std::map<std::string, std::string>> ports_;
  std::map<std::pair<std::string, std::string>, FileUse> files_;
  std::map<std::string, FileUse> files_of_all_hosts_;
  Result<void> as_one_machine_;
};

}  // namespace framewire::detail
