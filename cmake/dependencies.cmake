# The libraries that dshc uses. Each becomes a target named lib_NAME.
#
# They come from the system's packages, or with DSHC_FETCH from their makers' releases, which are pinned here and
# compiled with dshc. `-DFETCHCONTENT_SOURCE_DIR_NAME=DIR` takes a library from a folder instead of downloading it.
include(FetchContent)
if(POLICY CMP0135)
  cmake_policy(SET CMP0135 NEW)
endif()
find_package(Threads REQUIRED)

# dshc_dependency(NAME ...)
#   HEADER       a header by which to find the library
#   DEBIAN       the package that holds it, and whose copyright file is shipped with dshc
#   PKG_CONFIG   its name for pkg-config; none if it has only headers
#   RELEASE      its GitHub repository, a tag, and the SHA-256 of that tag's archive; or an archive's URL and its
#                SHA-256; none if it is never fetched
# and for a fetched release:
#   INCLUDE      the folder of its headers
#   SOURCES      patterns for the files to compile
#   DEFINITIONS  macros that both the library and its users need
function(dshc_dependency name)
  cmake_parse_arguments(PARSE_ARGV 1 arg "" "HEADER;DEBIAN;PKG_CONFIG;INCLUDE" "RELEASE;SOURCES;DEFINITIONS")
  if(DSHC_FETCH AND arg_RELEASE)
    dshc_fetched_dependency(${name})
  else()
    dshc_system_dependency(${name})
  endif()
endfunction()

# Records a licence file for cmake/package.cmake to install under the name `installed`.
function(dshc_ship_licence installed path)
  set_property(GLOBAL APPEND PROPERTY DSHC_LICENCES "${installed}=${path}")
endfunction()

# The next two functions read the `arg_` variables of dshc_dependency.

function(dshc_system_dependency name)
  add_library(lib_${name} INTERFACE)
  find_path(${name}_INCLUDE_DIR "${arg_HEADER}")
  if(NOT ${name}_INCLUDE_DIR)
    message(SEND_ERROR "${arg_HEADER} is missing: install ${arg_DEBIAN}, or see docs/install.md for other ways")
    return()
  endif()
  target_include_directories(lib_${name} SYSTEM INTERFACE "${${name}_INCLUDE_DIR}")
  if(arg_PKG_CONFIG)
    find_package(PkgConfig REQUIRED)
    pkg_check_modules(${name} REQUIRED ${arg_PKG_CONFIG})
    target_include_directories(lib_${name} SYSTEM INTERFACE ${${name}_INCLUDE_DIRS})
    if(DSHC_LINK_STATICALLY)
      target_link_libraries(lib_${name} INTERFACE ${${name}_STATIC_LDFLAGS})
    else()
      target_link_libraries(lib_${name} INTERFACE ${${name}_LDFLAGS})
    endif()
  endif()
  dshc_ship_licence(${arg_DEBIAN} "${DSHC_PACKAGE_ROOT}/usr/share/doc/${arg_DEBIAN}/copyright")
endfunction()

function(dshc_fetched_dependency name)
  list(POP_BACK arg_RELEASE sha256)
  list(POP_FRONT arg_RELEASE url tag)
  if(tag)
    set(url "https://github.com/${url}/archive/refs/tags/${tag}.tar.gz")
  endif()
  # The libraries' own CMake files are not used, since CMake 4 rejects some of them as too old. Naming a folder that
  # does not exist as SOURCE_SUBDIR makes FetchContent only download.
  FetchContent_Declare(${name} URL "${url}" URL_HASH SHA256=${sha256} SOURCE_SUBDIR no-such-folder)
  FetchContent_MakeAvailable(${name})
  set(root "${${name}_SOURCE_DIR}")
  set_property(GLOBAL PROPERTY DSHC_ROOT_OF_${name} "${root}")

  if(arg_SOURCES)
    list(TRANSFORM arg_SOURCES PREPEND "${root}/")
    file(GLOB sources ${arg_SOURCES})
    add_library(lib_${name} STATIC ${sources})
    # Their warnings are not ours to mend, and their private names clash if files are compiled together.
    set_target_properties(lib_${name} PROPERTIES COMPILE_OPTIONS -w UNITY_BUILD OFF)
    set(scope PUBLIC)
  else()
    add_library(lib_${name} INTERFACE)
    set(scope INTERFACE)
  endif()
  target_include_directories(lib_${name} SYSTEM ${scope} "${root}/${arg_INCLUDE}")
  target_compile_definitions(lib_${name} ${scope} ${arg_DEFINITIONS})

  file(GLOB licences "${root}/LICENSE*" "${root}/COPYING*" "${root}/asio/LICENSE*")
  foreach(licence IN LISTS licences)
    get_filename_component(file "${licence}" NAME)
    dshc_ship_licence("${name}-${file}" "${licence}")
  endforeach()
endfunction()

# A static binary can be copied to another machine, and started inside a sandbox that cannot read the system's
# libraries. A Mac has no static system library, and needs none.
if(DSHC_STATIC AND NOT APPLE AND NOT MSVC)
  include(CheckCXXSourceCompiles)
  set(CMAKE_REQUIRED_LIBRARIES -static)
  if(NOT DSHC_FETCH)
    list(APPEND CMAKE_REQUIRED_LIBRARIES re2 utf8proc ssl crypto yaml-cpp)
  endif()
  check_cxx_source_compiles("int main() {}" DSHC_CAN_LINK_STATICALLY)
  unset(CMAKE_REQUIRED_LIBRARIES)
  set(DSHC_LINK_STATICALLY ${DSHC_CAN_LINK_STATICALLY})
endif()

dshc_dependency(fmt HEADER fmt/core.h DEBIAN libfmt-dev INCLUDE include
  RELEASE fmtlib/fmt 9.1.0 5dea48d1fcddc3ec571ce2058e13910a0d4a6bab4cc09a809d8b1dd1c88ae6f2)
# Only text.cpp compiles fmt's formatting engine; see sformat.
target_compile_definitions(lib_fmt INTERFACE FMT_HEADER_ONLY)

dshc_dependency(json HEADER nlohmann/json.hpp DEBIAN nlohmann-json3-dev INCLUDE include
  RELEASE nlohmann/json v3.11.2 d69f9deb6a75e2580465c6c4c5111b89c4dc2fa94e3a85fcd2ffcd9a143d9273)

dshc_dependency(pegtl HEADER tao/pegtl.hpp DEBIAN tao-pegtl-dev INCLUDE include
  RELEASE taocpp/PEGTL 3.2.7 d6cd113d8bd14e98bcbe7b7f8fc1e1e33448dc359e8cd4cca30e034ec2f0642d)

dshc_dependency(toml HEADER toml++/toml.h DEBIAN libtomlplusplus-dev INCLUDE include
  RELEASE marzer/tomlplusplus v3.3.0 fc1a5eb410f3c67e90e5ad1264a1386d020067cfb01b633cc8c0441789aa6cf2)

dshc_dependency(cli11 HEADER CLI/CLI.hpp DEBIAN libcli11-dev INCLUDE include
  RELEASE CLIUtils/CLI11 v2.1.2 26291377e892ba0e5b4972cdfd4a2ab3bf53af8dac1f4ea8fe0d1376b625c8cb)

dshc_dependency(asio HEADER asio/awaitable.hpp DEBIAN libasio-dev INCLUDE asio/include
  RELEASE chriskohlhoff/asio asio-1-22-1 30cb54a5de5e465d10ec0c2026d6b5917f5e89fffabdbabeb1475846fc9a2cf0)
# Asio 1.22 does not know that clang has coroutines and std::invoke_result, and GCC 12 mistakes its recycling of
# coroutines' frames for a mismatched delete.
target_compile_definitions(lib_asio INTERFACE ASIO_HAS_CO_AWAIT ASIO_HAS_STD_COROUTINE ASIO_HAS_STD_INVOKE_RESULT
                                              ASIO_DISABLE_AWAITABLE_FRAME_RECYCLING)
if(WIN32)
  target_link_libraries(lib_asio INTERFACE ws2_32 mswsock)
endif()

# Only the HTTP parser of Boost.Beast is used.
dshc_dependency(boost HEADER boost/beast/http/basic_parser.hpp DEBIAN libboost1.81-dev
  RELEASE https://archives.boost.io/release/1.81.0/source/boost_1_81_0.tar.bz2
          71feeed900fbccca04a3b4f2f84a7c217186f28a940ed8b7ed4725986baf99fa)
target_compile_definitions(lib_boost INTERFACE BOOST_ALL_NO_LIB)

# Current releases of RE2 need Abseil, and this one does not.
dshc_dependency(re2 HEADER re2/re2.h DEBIAN libre2-dev PKG_CONFIG re2
  SOURCES re2/*.cc util/rune.cc util/strutil.cc
  RELEASE google/re2 2022-06-01 f89c61410a072e5cbcf8c27e3a778da7d6fd2f2b5b1445cd4f4508bee946ab0f)

dshc_dependency(utf8proc HEADER utf8proc.h DEBIAN libutf8proc-dev PKG_CONFIG libutf8proc
  SOURCES utf8proc.c DEFINITIONS UTF8PROC_STATIC
  RELEASE JuliaStrings/utf8proc v2.8.0 a0a60a79fe6f6d54e7d411facbfcc867a6e198608f2cd992490e46f04b1bcecc)

dshc_dependency(yaml HEADER yaml-cpp/yaml.h DEBIAN libyaml-cpp-dev PKG_CONFIG yaml-cpp INCLUDE include
  SOURCES src/*.cpp DEFINITIONS YAML_CPP_STATIC_DEFINE
  RELEASE jbeder/yaml-cpp yaml-cpp-0.7.0 43e6a9fcb146ad871515f0d0873947e5d497a1c9c60c58cb102a97b47208b7c3)

include("${CMAKE_CURRENT_LIST_DIR}/openssl.cmake")

if(DSHC_FETCH)
  # yaml-cpp 0.7 uses uint16_t without including its header.
  target_compile_options(lib_yaml PRIVATE "$<IF:$<CXX_COMPILER_ID:MSVC>,/FIcstdint,-includecstdint>")
endif()

if(DSHC_LINUX_RUNTIME)
  dshc_dependency(seccomp HEADER seccomp.h DEBIAN libseccomp-dev PKG_CONFIG libseccomp)
  dshc_dependency(fuse HEADER fuse3/fuse_lowlevel.h DEBIAN libfuse3-dev PKG_CONFIG fuse3)
endif()
