pkg_check_modules(PCRE2 REQUIRED IMPORTED_TARGET libpcre2-8)

nnpa_layer(nnpa_plan RECURSE PUBLIC nnpa_lowering PRIVATE nnpa_log nlohmann_json::nlohmann_json PkgConfig::PCRE2)
