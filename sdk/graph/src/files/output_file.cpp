#include "files/output_file.hpp"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <cerrno>
#include <system_error>

#include "base/errors.hpp"

namespace framewire::detail {

Result<void> OutputFile::open(const std::string& path, bool overwrite) {
  path_ = path;
  name_ = path == "-" ? "standard output" : '"' + path + '"';
  struct stat file{};
  if (path == "-") {
    if (isatty(STDOUT_FILENO) != 0) {
      return fail(Errc::invalid_argument, "standard output is a terminal; pipe it to a player");
    }
    descriptor_ = Descriptor(fcntl(STDOUT_FILENO, F_DUPFD_CLOEXEC, 0));
  } else if (stat(path.c_str(), &file) == 0) {
    regular_ = S_ISREG(file.st_mode);
    if (regular_ && !overwrite) {
      return fail(Errc::invalid_argument, "{} exists; pass --overwrite to replace it", name_);
    }
    descriptor_ = Descriptor(::open(path.c_str(), O_WRONLY | O_CLOEXEC));
  } else {
    descriptor_ = Descriptor(::open(path.c_str(), O_WRONLY | O_CLOEXEC | O_CREAT | O_EXCL, 0666));
    regular_ = created_ = static_cast<bool>(descriptor_);
  }
  if (descriptor_) return {};
  const Errc code = errno == ENOSPC ? Errc::io : Errc::invalid_argument;
  return Error(code, std::string(write_error().message()));
}

Result<void> OutputFile::write(Segment bytes) {
  if (!std::exchange(written_, true) && regular_ && ftruncate(descriptor_.get(), 0) != 0) {
    return write_error();
  }
  while (!bytes.empty()) {
    const ssize_t done = ::write(descriptor_.get(), bytes.data(), bytes.size());
    if (done < 0 && errno != EINTR) return write_error();
    if (done > 0) bytes = bytes.subspan(static_cast<std::size_t>(done));
  }
  return {};
}

std::int64_t OutputFile::seek(std::int64_t offset, int whence) {
  return lseek(descriptor_.get(), offset, whence);
}

Result<void> OutputFile::close() {
  if (!descriptor_) return {};
  if (created_ && !written_) unlink(path_.c_str());
  // A network file system may report a full disk only when a descriptor is closed.
  const Descriptor last = std::move(descriptor_);
  const int copy = fcntl(last.get(), F_DUPFD_CLOEXEC, 0);
  if (copy >= 0 && ::close(copy) != 0) return write_error();
  return {};
}

Error OutputFile::write_error() const {
  return fail(Errc::io, "cannot write {}: {}", name_, std::generic_category().message(errno));
}

}  // namespace framewire::detail
