#include <cstdio>
#include <framewire/graph/graph_file.hpp>

int main() {
  const auto file = framewire::graph::GraphFile::parse(R"({"version": 1,
    "nodes": {"in": {"type": "pattern", "frames": 3}, "out": {"type": "verify"}},
    "links": [{"from": "in", "to": "out"}]})",
                                                       ".");
  framewire::graph::Graph graph(*framewire::Engine::create());
  if (!file.build(graph) || !graph.start() || !graph.wait(framewire::kForever)) return 1;
  std::puts(graph.result() ? "finished" : "failed");
}
