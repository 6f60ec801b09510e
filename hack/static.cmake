# The libraries of a static binary, for hack/release.sh. Debian has no static spdlog or fmt, so they are header-only.
add_library(CURL::libcurl INTERFACE IMPORTED)
target_include_directories(CURL::libcurl INTERFACE ${SPARKOPS_STATIC_CURL}/include)
target_compile_definitions(CURL::libcurl INTERFACE SPARKOPS_STATIC_GLIBC)
target_link_libraries(CURL::libcurl INTERFACE ${SPARKOPS_STATIC_CURL}/lib/libcurl.a nghttp2 OpenSSL::SSL z)

add_library(spdlog::spdlog INTERFACE IMPORTED)
target_compile_definitions(spdlog::spdlog INTERFACE SPDLOG_FMT_EXTERNAL FMT_HEADER_ONLY)

add_library(yaml-cpp::yaml-cpp INTERFACE IMPORTED)
target_link_libraries(yaml-cpp::yaml-cpp INTERFACE ${SPARKOPS_STATIC_YAML})

add_link_options(-static -s)
