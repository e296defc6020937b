#pragma once

#include <list>
#include <memory>

#include "native/session.hpp"
#include "security/allow_list.hpp"

namespace framewire::detail {

/// Makes sessions for one URL: one for each socket that comes in, or one after another by dialling.
class NativePort final : public Port, Worker {
 public:
  static Result<std::unique_ptr<Port>> open(PortSetup setup, bool listens);

  explicit NativePort(PortSetup setup) : Worker(setup.context.loop), setup_(std::move(setup)) {}

  [[nodiscard]] const Url& url() const override { return setup_.url; }
  void leave() override;
  [[nodiscard]] bool has_left() const override { return sessions_.empty(); }

 private:
  Instant step(Instant now) override;
  void sweep();
  Instant accept(Instant now);
  Instant dial(Instant now);
  void make_room();
  void report(const Error& error) const;

  PortSetup setup_;
  AllowList allowed_;
  std::unique_ptr<Listener> listener_;
  std::unique_ptr<Dialler> dialler_;
  Instant next_dial_;
  std::list<Session> sessions_;
};

}  // namespace framewire::detail
