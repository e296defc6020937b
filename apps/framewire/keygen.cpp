#include "commands.hpp"
#include "console.hpp"
#include "framewire/key.hpp"

namespace framewire::command {

Exit keygen(const std::string& path) {
  if (path == "-") {
    say("a key goes into a file, not to standard output; for a file named -, write ./-");
    return Exit::usage;
  }
  const Result<Key> key = Key::generate();
  if (!key) return refuse(key.error());
  if (const auto saved = key->save(path); !saved) {
    say(saved.error().message());
    return Exit::usage;
  }
  say("wrote a new key to " + path + "; copy it to each peer, and name it with --key-file");
  return Exit::ok;
}

}  // namespace framewire::command
