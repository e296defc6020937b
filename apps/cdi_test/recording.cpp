#include "recording.hpp"

#include "failure.hpp"

namespace framewire::cdi_test {
namespace {

Result<void> of_file_write(const Result<void>& result) {
  return result ? result : result.error().within("--file_write");
}

}  // namespace

Result<Recording> Recording::create(const StreamPlan& stream) {
  Recording recording;
  recording.path_ = stream.file_write;
  if (stream.riff) {
    auto writer = RiffWriter::create(stream.file_write, {.overwrite = true});
    if (!writer) return writer.error().within("--file_write");
    recording.riff_ = *std::move(writer);
  } else {
    recording.file_ = open_file(stream.file_write, "wbe");
    if (!recording.file_) return file_error("--file_write", "create", stream.file_write);
  }
  return recording;
}

Result<void> Recording::write(Segment payload) {
  if (riff_) return of_file_write(riff_->write(payload));
  if (payload.empty()) return {};
  if (std::fwrite(payload.data(), payload.size(), 1, file_.get()) != 1 ||
      std::fflush(file_.get()) != 0) {
    return file_error("--file_write", "write", path_);
  }
  return {};
}

Result<void> Recording::finish() {
  if (riff_) return of_file_write(riff_->finish());
  if (std::fclose(file_.release()) != 0) return file_error("--file_write", "write", path_);
  return {};
}

}  // namespace framewire::cdi_test
