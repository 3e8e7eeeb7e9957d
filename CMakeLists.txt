cmake_minimum_required(VERSION 3.18)
project(dshc VERSION 0.1.0 LANGUAGES CXX)

option(DSHC_TESTS "Build the tests" ON)
option(DSHC_WERROR "Treat warnings as errors" OFF)
option(DSHC_STATIC "Link dshc statically where the system's libraries allow it" ON)
option(DSHC_RUNTIME "Build run, verify and proxy, where the system is Linux" ON)
option(DSHC_PRECOMPILE "Precompile the standard headers" ON)

if(NOT CMAKE_BUILD_TYPE AND NOT CMAKE_CONFIGURATION_TYPES)
  set(CMAKE_BUILD_TYPE Release CACHE STRING "Build type" FORCE)
endif()
string(REPLACE "-O3" "-O2" CMAKE_CXX_FLAGS_RELEASE "${CMAKE_CXX_FLAGS_RELEASE}")
set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
add_compile_options(-Wall -Wextra -Wconversion $<$<BOOL:${DSHC_WERROR}>:-Werror>)

find_package(PkgConfig REQUIRED)
find_package(Threads REQUIRED)
find_package(fmt REQUIRED)
find_package(nlohmann_json REQUIRED)
pkg_check_modules(RE2 REQUIRED re2)
pkg_check_modules(UTF8PROC REQUIRED libutf8proc)
pkg_check_modules(SODIUM REQUIRED libsodium)
pkg_check_modules(YAML REQUIRED yaml-cpp)
find_path(PEGTL_INCLUDE_DIR tao/pegtl.hpp REQUIRED)
find_path(TOML_INCLUDE_DIR toml++/toml.h REQUIRED)
find_path(CLI11_INCLUDE_DIR CLI/CLI.hpp REQUIRED)

function(dshc_precompile target)
  if(DSHC_PRECOMPILE)
    target_precompile_headers(${target} PRIVATE <algorithm> <functional> <map> <memory> <set> <string>
                              <unordered_map> <vector> <fmt/core.h>)
  endif()
endfunction()

# A library for each folder of docs/architecture.md, which links only the one before it. SOURCES are patterns.
function(dshc_library name)
  cmake_parse_arguments(PARSE_ARGV 1 library "" "" "SOURCES;LINKS")
  file(GLOB_RECURSE sources CONFIGURE_DEPENDS ${library_SOURCES})
  add_library(dshc_${name} STATIC ${sources})
  target_link_libraries(dshc_${name} PUBLIC ${library_LINKS})
  dshc_precompile(dshc_${name})
endfunction()

include(cmake/embed.cmake)
dshc_embed_policies(stdlib-policies)
dshc_embed(targets/*/*.ps1 targets/*/*.pl targets/*/*.sh driver/*/*.dsh)

dshc_library(grammar SOURCES grammar/*.cpp LINKS nlohmann_json::nlohmann_json)
target_include_directories(dshc_grammar PUBLIC "${PROJECT_SOURCE_DIR}" "${embedded_root}")
# fmt is used without its library. Only text.cpp compiles its formatting engine; see sformat.
target_include_directories(dshc_grammar SYSTEM PUBLIC
                           $<TARGET_PROPERTY:fmt::fmt-header-only,INTERFACE_INCLUDE_DIRECTORIES>)
target_compile_definitions(dshc_grammar PUBLIC FMT_HEADER_ONLY)
target_include_directories(dshc_grammar SYSTEM PRIVATE "${PEGTL_INCLUDE_DIR}" ${UTF8PROC_INCLUDE_DIRS} ${SODIUM_INCLUDE_DIRS}
                           ${YAML_INCLUDE_DIRS} "${TOML_INCLUDE_DIR}")

dshc_library(compiler SOURCES compiler/*.cpp LINKS dshc_grammar Threads::Threads)
target_include_directories(dshc_compiler SYSTEM PRIVATE ${RE2_INCLUDE_DIRS})

dshc_library(targets SOURCES targets/*.cpp LINKS dshc_compiler)

# The driver links only the part of runtime/ that makes no system call. The rest is dshc_native, whose files depend on
# the system, and which only the program itself and some tests link.
dshc_library(runtime SOURCES runtime/events/*.cpp runtime/launch/*.cpp LINKS dshc_targets)
dshc_library(driver SOURCES driver/*.cpp LINKS dshc_runtime)
target_compile_definitions(dshc_driver PUBLIC DSHC_VERSION="${PROJECT_VERSION}")

dshc_library(native SOURCES runtime/platform/posix/*.cpp LINKS dshc_runtime)
if(DSHC_RUNTIME AND CMAKE_SYSTEM_NAME STREQUAL "Linux")
  set(DSHC_LINUX_RUNTIME ON)
  file(GLOB_RECURSE system_sources CONFIGURE_DEPENDS runtime/platform/linux/*.cpp runtime/linux/*.cpp runtime/proxy/*.cpp
       runtime/verify/*.cpp)
  pkg_check_modules(SECCOMP REQUIRED libseccomp)
  pkg_check_modules(FUSE REQUIRED fuse3)
  find_path(ASIO_INCLUDE_DIR asio/awaitable.hpp REQUIRED)
  find_path(HTTP_PARSER_INCLUDE_DIR http_parser.h REQUIRED)
  target_link_libraries(dshc_native PUBLIC ${SECCOMP_LDFLAGS} ${FUSE_LDFLAGS} http_parser)
  # The proxy has one thread. Asio 1.22 does not know that clang 14 has coroutines, and GCC 12
  # mistakes its recycling of their frames for a mismatched delete.
  target_compile_definitions(dshc_native PRIVATE ASIO_DISABLE_THREADS ASIO_HAS_CO_AWAIT ASIO_HAS_STD_COROUTINE
                                                 ASIO_DISABLE_AWAITABLE_FRAME_RECYCLING)
  target_include_directories(dshc_native SYSTEM PRIVATE ${SECCOMP_INCLUDE_DIRS} ${FUSE_INCLUDE_DIRS} "${ASIO_INCLUDE_DIR}"
                             "${HTTP_PARSER_INCLUDE_DIR}")
else()
  file(GLOB system_sources CONFIGURE_DEPENDS runtime/unsupported/*.cpp)
endif()
# Of the two ways to read a directory, the faster needs the layout of `dirent` that 64-bit Linux has.
if(DSHC_LINUX_RUNTIME AND CMAKE_SIZEOF_VOID_P EQUAL 8)
  list(APPEND system_sources runtime/platform/directory/getdents.cpp)
else()
  list(APPEND system_sources runtime/platform/directory/readdir.cpp)
endif()
target_sources(dshc_native PRIVATE ${system_sources})

file(GLOB_RECURSE cli_sources CONFIGURE_DEPENDS "cli/*.cpp")
add_executable(dshc ${cli_sources})
target_link_libraries(dshc PRIVATE dshc_driver dshc_native)
target_include_directories(dshc SYSTEM PRIVATE "${CLI11_INCLUDE_DIR}")
dshc_precompile(dshc)

# A static binary can be copied to another machine, and started inside a sandbox that cannot read the system's libraries.
set(static_libraries -static ${SECCOMP_STATIC_LDFLAGS} ${RE2_STATIC_LDFLAGS} ${UTF8PROC_STATIC_LDFLAGS}
                     ${SODIUM_STATIC_LDFLAGS} ${YAML_STATIC_LDFLAGS})
if(DSHC_STATIC)
  include(CheckCXXSourceCompiles)
  set(CMAKE_REQUIRED_LIBRARIES ${static_libraries})
  check_cxx_source_compiles("#include <re2/re2.h>\n#include <utf8proc.h>
    int main() { return RE2(\"a\").ok() && utf8proc_tolower(65); }" DSHC_CAN_LINK_STATICALLY)
endif()
if(DSHC_STATIC AND DSHC_CAN_LINK_STATICALLY)
  target_link_libraries(dshc_grammar PUBLIC ${static_libraries})
else()
  target_link_libraries(dshc_grammar PUBLIC ${RE2_LDFLAGS} ${UTF8PROC_LDFLAGS} ${SODIUM_LDFLAGS} ${YAML_LDFLAGS})
endif()
include(cmake/package.cmake)

if(DSHC_TESTS)
  enable_testing()
  add_subdirectory(tests)
endif()
