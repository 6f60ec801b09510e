# One library for each folder of src/. USES names the layers below it. LIBRARIES stay private to it, and HEADERS are the
# starts of the names of theirs. Including anything else but the standard library fails the build.
function(add_layer folder)
  cmake_parse_arguments(PARSE_ARGV 1 layer "" "" "USES;LIBRARIES;HEADERS;WITHOUT")
  get_filename_component(name ${folder} NAME)
  file(GLOB_RECURSE files CONFIGURE_DEPENDS src/${folder}/*.[ch]pp include/sparkops/${folder}/*.hpp)
  file(GLOB only_header include/sparkops/${folder}.hpp)
  list(APPEND files ${only_header})
  list(TRANSFORM layer_USES PREPEND sparkops_)

  set(visible ${folder})
  foreach(used IN LISTS layer_USES)
    get_target_property(below ${used} VISIBLE_LAYERS)
    list(APPEND visible ${below})
  endforeach()
  list(REMOVE_DUPLICATES visible)
  set(check ${PROJECT_SOURCE_DIR}/cmake/check_includes.cmake)
  add_custom_command(OUTPUT ${name}.checked DEPENDS ${files} ${check} VERBATIM COMMENT "Checking the includes of ${folder}"
    COMMAND ${CMAKE_COMMAND} -DLAYER=${folder} "-DVISIBLE=${visible}" "-DHEADERS=${layer_HEADERS}" "-DFILES=${files}" -P ${check}
    COMMAND ${CMAKE_COMMAND} -E touch ${name}.checked)

  list(FILTER files INCLUDE REGEX "[.]cpp$")
  if(layer_WITHOUT)
    list(FILTER files EXCLUDE REGEX "/src/${folder}/${layer_WITHOUT}/")
  endif()
  add_library(sparkops_${name} STATIC ${files} ${name}.checked)
  set_target_properties(sparkops_${name} PROPERTIES VISIBLE_LAYERS "${visible}")
  target_link_libraries(sparkops_${name} PUBLIC sparkops_options ${layer_USES} PRIVATE ${layer_LIBRARIES})
endfunction()
