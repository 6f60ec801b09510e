find_package(GTest REQUIRED)

file(GLOB sources CONFIGURE_DEPENDS sim/*.cpp)
list(FILTER sources EXCLUDE REGEX /main\\.cpp$)
add_library(simulator STATIC ${sources})
target_include_directories(simulator PUBLIC .)
target_link_libraries(simulator PUBLIC sparkops_rollout sparkops_connect sparkops_apache sparkops_ray
                                       sparkops_deployment sparkops_rayservice sparkops_kubeflow)
add_executable(simulate sim/main.cpp)
target_link_libraries(simulate PRIVATE simulator CLI11::CLI11)
add_test(NAME Simulator.PlaysAThousandEpisodes COMMAND simulate --episodes 1000 --random 0
         WORKING_DIRECTORY ${PROJECT_SOURCE_DIR})
set_tests_properties(Simulator.PlaysAThousandEpisodes PROPERTIES LABELS simulator PROCESSORS 2 TIMEOUT 3600)

add_executable(print_words print_words.cpp ${manifest})
target_link_libraries(print_words PRIVATE sparkops_platform)

file(GLOB_RECURSE sources CONFIGURE_DEPENDS support/*.cpp unit/*.cpp ${this_system}/*.cpp)
add_executable(unit_tests ${sources} ${manifest})
add_dependencies(unit_tests print_words)
target_link_libraries(unit_tests PRIVATE simulator sparkops_cli GTest::gmock GTest::gtest_main)
# Optimizing the tests would take longer than running them. A unity build includes each file, so GCC takes its fixtures
# for a header's.
target_compile_options(unit_tests PRIVATE -O0 $<$<CXX_COMPILER_ID:GNU>:-Wno-subobject-linkage>)

include(GoogleTest)
gtest_discover_tests(unit_tests WORKING_DIRECTORY ${PROJECT_SOURCE_DIR} DISCOVERY_TIMEOUT 60 DISCOVERY_MODE PRE_TEST)

# Each line is an include that the layer `judge` may not have.
foreach(header "\"sparkops/kube/client.hpp\"" "\"route/draft.hpp\"" "\"judge/../kube/rest.hpp\"" <unistd.h> <curl/curl.h>)
  string(MAKE_C_IDENTIFIER ${header} name)
  file(WRITE ${CMAKE_CURRENT_BINARY_DIR}/${name}.txt "#include ${header}\n")
  add_test(NAME Layers.Refuse${name} COMMAND ${CMAKE_COMMAND} -DLAYER=judge "-DVISIBLE=$<TARGET_PROPERTY:sparkops_judge,VISIBLE_LAYERS>"
           -DFILES=${name}.txt -P ${PROJECT_SOURCE_DIR}/cmake/check_includes.cmake)
  set_tests_properties(Layers.Refuse${name} PROPERTIES PASS_REGULAR_EXPRESSION "CMake Error.*may[ \n]+not[ \n]+include")
endforeach()
