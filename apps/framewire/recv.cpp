#include "base/errors.hpp"
#include "commands.hpp"
#include "framewire/graph/nodes.hpp"
#include "security.hpp"
#include "session.hpp"

namespace framewire::command {

namespace {

Result<void> build_receiver(graph::Graph& graph, const RecvArguments& arguments) {
  const LinkArguments& link = arguments.link;
  const auto connection = connection_options(link.security);
  FRAMEWIRE_TRY(connection);
  graph::ReceiveNodeOptions options{
      .frames = link.frames, .stay = arguments.stay, .timeout = link.timeout};
  options.receiver.connection = *connection;
  options.receiver.from.push_back(arguments.url);
  if (!link.redundant.empty()) options.receiver.from.push_back(link.redundant);
  FRAMEWIRE_TRY(graph.add("receive", graph::make_receive(std::move(options))));

  const auto add_sink = [&graph](const std::string& name, std::unique_ptr<graph::Node> node) {
    const auto added = graph.add(name, std::move(node));
    return added ? graph.link({"receive", name}) : added;
  };
  FRAMEWIRE_TRY(arguments.verify ? add_sink("verify", graph::make_verify())
                                 : add_sink("discard", graph::make_discard()));
  if (!arguments.output.empty()) {
    FRAMEWIRE_TRY(
        add_sink("record", graph::make_record({.path = arguments.output,
                                               .overwrite = arguments.overwrite,
                                               .ignore_ancillary = !link.ancillary.empty()})));
  }
  if (link.ancillary.empty()) return {};
  return add_sink("anc", graph::make_record({link.ancillary, arguments.overwrite, "riff"}));
}

}  // namespace

Exit recv(const RecvArguments& arguments) {
  const LinkArguments& link = arguments.link;
  return run_graph({link.report,
                    link.quiet,
                    {arguments.output, link.ancillary, link.security.key_file.value_or("")},
                    {arguments.url, link.redundant}},
                   [&](graph::Graph& graph) { return build_receiver(graph, arguments); });
}

}  // namespace framewire::command
