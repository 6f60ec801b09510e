find_package(GTest REQUIRED)

file(GLOB_RECURSE sources CONFIGURE_DEPENDS support/*.cpp unit/*.cpp)
add_executable(unit_tests ${sources})
target_include_directories(unit_tests PRIVATE .)
target_link_libraries(unit_tests PRIVATE sparkops_cli GTest::gmock GTest::gtest_main)

include(GoogleTest)
gtest_discover_tests(unit_tests WORKING_DIRECTORY ${PROJECT_SOURCE_DIR} DISCOVERY_TIMEOUT 60)
