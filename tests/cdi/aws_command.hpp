#pragma once

#include <cstdlib>
#include <filesystem>
#include <string>

#include "support/process.hpp"

namespace framewire::test {

/// Runs the AWS CDI SDK's cdi_test on the libfabrics that lie beside it, whichever we are given.
inline Words aws_command(const std::filesystem::path& program) {
  std::string libraries = program.parent_path() / "../lib";
  if (const char* const ours = std::getenv("LD_LIBRARY_PATH")) libraries.append(":").append(ours);
  return {"env",  "LD_LIBRARY_PATH=" + libraries, "FI_SOCKETS_PE_WAITTIME=0", "stdbuf", "-oL",
          program};
}

}  // namespace framewire::test
