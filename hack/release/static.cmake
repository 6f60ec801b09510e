# The libraries of a binary that needs none installed. hack/release.sh has built them into SPARKOPS_STATIC_PREFIX, but for
# those that Debian has for Linux. It has no static spdlog or fmt, so they are header-only.
function(add_static name)
  add_library(${name} INTERFACE IMPORTED GLOBAL)
  target_link_libraries(${name} INTERFACE ${ARGN})
endfunction()

include_directories(SYSTEM ${SPARKOPS_STATIC_PREFIX}/include)
link_directories(${SPARKOPS_STATIC_PREFIX}/lib)
add_compile_definitions(CURL_STATICLIB FMT_HEADER_ONLY SPDLOG_FMT_EXTERNAL)
add_link_options(-s)
if(CMAKE_SYSTEM_NAME STREQUAL "Linux")
  add_compile_definitions(SPARKOPS_STATIC_GLIBC)
  add_link_options(-static)
elseif(WIN32)
  set(system_libraries advapi32 bcrypt crypt32 user32 ws2_32)
endif()

add_static(CLI11::CLI11)
add_static(nlohmann_json::nlohmann_json)
add_static(spdlog::spdlog)
add_static(yaml-cpp::yaml-cpp yaml-cpp)
add_static(OpenSSL::Crypto crypto ${system_libraries})
add_static(CURL::libcurl curl nghttp2 ssl z OpenSSL::Crypto)
