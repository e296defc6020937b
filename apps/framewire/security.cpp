#include "security.hpp"

namespace framewire::command {

Result<ConnectionOptions> connection_options(const SecurityArguments& arguments) {
  ConnectionOptions options{.encrypt = !arguments.authenticate_only,
                            .checksum = arguments.checksum,
                            .allow = arguments.allow};
  if (!arguments.key_file) return options;
  const Result<Key> key = Key::load(*arguments.key_file);
  // Whatever is the matter with the file, the call is wrong.
  if (!key) return Error(Errc::invalid_argument, std::string(key.error().message()));
  options.key = *key;
  return options;
}

}  // namespace framewire::command
