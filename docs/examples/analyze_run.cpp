// Analyses a run as it happens, and compares it with an earlier trace.
//
//   c++ -std=c++20 analyze_run.cpp $(pkg-config --cflags --libs nnpa) -o analyze_run
//   ./analyze_run demo.onnx earlier.vcd page.html
#include <cstdio>
#include <nnpa/runtime/runtime.hpp>

int main(int argc, char** argv) try {
  if (argc != 4) {
    std::fprintf(stderr, "usage: %s MODEL EARLIER_TRACE PAGE\n", argv[0]);
    return 2;
  }
  const nnpa::traces::TraceAnalysis earlier = nnpa::traces::analyze_trace(argv[2]);

  const nnpa::Model model = nnpa::Model::load(argv[1]);
  nnpa::Inputs inputs;
  nnpa::generate_inputs(inputs, model);
  nnpa::traces::TraceAnalysis analysis;
  nnpa::Session(model).run(inputs, {.trace = nnpa::traces::analyze_run(analysis).get()});

  for (const nnpa::traces::CostFigures& row : analysis.operators()) {
    std::printf("%s: %.3f us, bound by %s\n", row.op.c_str(), row.total_s * 1e6, row.bound.c_str());
  }
  std::printf("change: %+.3f us\n", analysis.changes_since(earlier).parts.front().change() * 1e6);

  nnpa::traces::OutputFile page(argv[3]);
  analysis.write_html(page, &earlier);
  page.commit();
} catch (const nnpa::traces::ReadError& error) {
  std::fprintf(stderr, "%s\n", error.what());
  return 2;
} catch (const std::exception& error) {
  std::fprintf(stderr, "%s\n", error.what());
  return 1;
}
