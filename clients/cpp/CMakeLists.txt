cmake_minimum_required(VERSION 4.4)
project(tertulia LANGUAGES C CXX)

if(CMAKE_CXX_COMPILER_ID STREQUAL GNU AND CMAKE_CXX_COMPILER_VERSION VERSION_LESS 16)
  message(FATAL_ERROR "Tertulia needs GCC 16 or later, and this is ${CMAKE_CXX_COMPILER_VERSION}")
endif()
if(PROJECT_IS_TOP_LEVEL AND NOT CMAKE_BUILD_TYPE)
  set(CMAKE_BUILD_TYPE Release)
endif()
set(CMAKE_CXX_SCAN_FOR_MODULES OFF)  # there are none, and looking reads each file twice

find_package(Protobuf REQUIRED)
find_package(gRPC CONFIG REQUIRED)

set(TERTULIA_SERVICES "" CACHE STRING "Further protos to make stubs of, such as vision;speaker")
set(contract ${CMAKE_CURRENT_SOURCE_DIR}/../../proto)
set(generated ${CMAKE_CURRENT_BINARY_DIR}/generated)
file(MAKE_DIRECTORY ${generated})

add_library(tertulia_protocol STATIC)
target_compile_features(tertulia_protocol PUBLIC cxx_std_23)
# Debian's Abseil includes <ciso646>, which warns since C++20.
target_compile_options(tertulia_protocol PUBLIC -Wno-cpp)
target_include_directories(tertulia_protocol SYSTEM PUBLIC ${generated})
target_link_libraries(tertulia_protocol PUBLIC gRPC::grpc++ protobuf::libprotobuf)

# Generates the messages of one proto, and with GRPC its stubs too.
function(tertulia_generate root name)
  set(sources ${generated}/${name}.pb.cc)
  if(GRPC IN_LIST ARGN)
    list(APPEND sources ${generated}/${name}.grpc.pb.cc)
    set(stubs --grpc_out=${generated} --plugin=protoc-gen-grpc=$<TARGET_FILE:gRPC::grpc_cpp_plugin>)
  endif()
  add_custom_command(
    OUTPUT ${sources}
    COMMAND protobuf::protoc -I${root} --cpp_out=${generated} ${stubs} ${root}/${name}.proto
    DEPENDS ${root}/${name}.proto)
  target_sources(tertulia_protocol PRIVATE ${sources})
endfunction()

set(services gateway components ${TERTULIA_SERVICES})
set(needed ${services})
# Only what those import is compiled.
set(unread ${services})
while(unread)
  list(POP_FRONT unread name)
  set(file ${contract}/tertulia/v1/${name}.proto)
  set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${file})
  file(STRINGS ${file} imports REGEX "^import \"tertulia/")
  foreach(line IN LISTS imports)
    if(line MATCHES "/([a-z_]+)\\.proto" AND NOT CMAKE_MATCH_1 IN_LIST needed)
      list(APPEND needed ${CMAKE_MATCH_1})
      list(APPEND unread ${CMAKE_MATCH_1})
      tertulia_generate(${contract} tertulia/v1/${CMAKE_MATCH_1})
    endif()
  endforeach()
endwhile()
foreach(name IN LISTS services)
  tertulia_generate(${contract} tertulia/v1/${name} GRPC)
endforeach()
tertulia_generate(${CMAKE_CURRENT_SOURCE_DIR}/src otlp)

add_library(tertulia STATIC src/component.cc src/connection.cc src/conversation.cc src/tracing.cc)
add_library(tertulia::tertulia ALIAS tertulia)
target_include_directories(tertulia PUBLIC include)
target_link_libraries(tertulia PUBLIC tertulia_protocol)
target_compile_options(tertulia PRIVATE -Wall -Wextra)

if(PROJECT_IS_TOP_LEVEL)
  foreach(example chat listen navigation)
    add_executable(${example} examples/${example}.cc)
    target_link_libraries(${example} PRIVATE tertulia::tertulia)
  endforeach()
endif()
