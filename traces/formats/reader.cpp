// Tells a trace's format from its first bytes.
#include "nnpa/traces/formats/reader.hpp"

#include "nnpa/traces/formats/trace_input.hpp"

namespace nnpa::traces {

void read_trace(const std::string& path, Sink& sink, const std::function<void(double)>& progress,
                UnitList* units) {
  TraceInput input(path, progress);
  if (input.available().starts_with("\xEF\xBB\xBF")) input.skip(3);
  const std::string_view start = input.available();
  const std::size_t first = start.find_first_not_of(" \t\r\n");
  if (first == std::string_view::npos) input.fail("the file is empty");
  if (start.starts_with("\x1F\x8B")) input.fail("the file is compressed; read it as <(zcat FILE)");
  CheckedSink checked(input, sink, units);
  switch (start[first]) {
    case '$': return read_vcd(input, checked);
    case '{':
    case '[': return read_perfetto(input, checked);
    default: input.fail("the file is neither a VCD nor a JSON trace: it starts with " + quote_excerpt(start));
  }
}

}  // namespace nnpa::traces
