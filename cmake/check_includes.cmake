# Fails if one of a LAYER's FILES includes what is not its own, public in a VISIBLE layer, standard, or among HEADERS.
# Include paths alone could not do this: the system's headers are on every one.
cmake_minimum_required(VERSION 3.20)
list(JOIN VISIBLE "|" layers)
set(allowed "^\"sparkops/(${layers})[/.]" "^<[a-z_]+>")
foreach(start IN LISTS HEADERS)
  list(APPEND allowed "^<${start}")
endforeach()
list(JOIN allowed "|" allowed)

foreach(file IN LISTS FILES)
  set(allowed_here "${allowed}")
  # A public header may not lead its users to a private one.
  if(NOT file MATCHES "/include/sparkops/")
    string(APPEND allowed_here "|^\"${LAYER}/")
  endif()
  file(STRINGS ${file} lines REGEX "^[ \t]*#[ \t]*include")
  foreach(line IN LISTS lines)
    string(REGEX MATCH "[\"<][^\">]+[\">]" header "${line}")
    if(header MATCHES "[.][.]" OR NOT header MATCHES "${allowed_here}")
      message(SEND_ERROR "${file} may not include ${header}. See add_layer(${LAYER} ...) in CMakeLists.txt.")
    endif()
  endforeach()
endforeach()
