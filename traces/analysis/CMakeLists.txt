nnpa_layer(nnpa_analysis EXPOSE trace_analysis.hpp
  PUBLIC nnpa_trace_formats
  PRIVATE nnpa_trace_formats_internals nnpa_pages fmt::fmt)
