dshc_dependency(doctest HEADER doctest/doctest.h DEBIAN doctest-dev
  RELEASE doctest/doctest v2.4.9 19b2df757f2f3703a5e63cee553d85596875f06d91a3333acd80a969ef210856)

file(GLOB sources CONFIGURE_DEPENDS support/*.cpp twin/*.cpp unit/*.cpp property/*.cpp driver/*.cpp cli/*.cpp
     models/*.cpp compat/*.cpp)
# The fuzz targets need it too, and bring it along.
list(FILTER sources EXCLUDE REGEX "memory_host")
if(DSHC_LINUX_RUNTIME)
  file(GLOB kernel_sources CONFIGURE_DEPENDS kernel/*.cpp browser/*.cpp)
  list(APPEND sources ${kernel_sources})

  # Static, so that they start in a sandbox that allows nothing but the file itself.
  foreach(helper prober racer)
    add_executable(dshc_${helper} helpers/${helper}.cpp)
    target_link_libraries(dshc_${helper} PRIVATE lib_json Threads::Threads -static -fno-sanitize=all)
    target_compile_options(dshc_${helper} PRIVATE -O0 -fno-sanitize=all)
  endforeach()

  if(CMAKE_SYSTEM_PROCESSOR STREQUAL x86_64)
    add_executable(dshc_saboteur helpers/saboteur.cpp)
    target_link_libraries(dshc_saboteur PRIVATE lib_seccomp -fno-sanitize=all)
    target_compile_options(dshc_saboteur PRIVATE -fno-sanitize=all)
  endif()

  # dshc as it is on a Mac, but with stand-ins for that system's programs.
  file(GLOB seatbelt_sources CONFIGURE_DEPENDS ../runtime/seatbelt/*.cpp)
  add_executable(dshc_as_on_macos helpers/stand_in_runtime.cpp ${seatbelt_sources} $<TARGET_OBJECTS:dshc_cli>)
  target_link_libraries(dshc_as_on_macos PRIVATE dshc_driver dshc_native lib_asio)
endif()

if(CMAKE_CXX_FLAGS MATCHES "-fsanitize")
  set(sanitized DSHC_SANITIZED)
  target_sources(dshc PRIVATE helpers/sanitizer_options.cpp)
  if(TARGET dshc_as_on_macos)
    target_sources(dshc_as_on_macos PRIVATE helpers/sanitizer_options.cpp)
  endif()
endif()
if(CMAKE_CXX_FLAGS MATCHES "-fsanitize=thread")
  target_sources(dshc PRIVATE helpers/plain_fork.cpp)
endif()

add_library(dshc_fuzz_targets STATIC fuzz/targets.cpp fuzz/proxy_targets.cpp fuzz/machine_targets.cpp
            driver/memory_host.cpp ../cli/lsp/framing.cpp)
target_link_libraries(dshc_fuzz_targets PUBLIC dshc_driver dshc_native)
# Only `./dev fuzz` builds it, with clang.
add_executable(dshc_fuzz EXCLUDE_FROM_ALL fuzz/main.cpp)
target_link_libraries(dshc_fuzz PRIVATE dshc_fuzz_targets -fsanitize=fuzzer)

add_executable(dshc_tests ${sources} main.cpp)
target_link_libraries(dshc_tests PRIVATE dshc_fuzz_targets dshc_driver lib_doctest lib_re2)
# The tests spend their time in the product, and compile three times faster unoptimised.
target_compile_options(dshc_tests PRIVATE -O0)
file(GLOB twin_sources CONFIGURE_DEPENDS twin/*.cpp models/seatbelt_model.cpp)
set_source_files_properties(${twin_sources} PROPERTIES COMPILE_OPTIONS -O2)
set_source_files_properties(${twin_sources} main.cpp PROPERTIES SKIP_PRECOMPILE_HEADERS ON)
target_compile_definitions(dshc_tests PRIVATE DSHC_SOURCE_DIR="${PROJECT_SOURCE_DIR}"
                                              DSHC_BINARY_DIR="${PROJECT_BINARY_DIR}")
target_compile_definitions(dshc_tests PRIVATE ${sanitized})
if(DSHC_PRECOMPILE)
  target_precompile_headers(dshc_tests PRIVATE <doctest/doctest.h> <nlohmann/json.hpp> <filesystem> <random> <set>
                            <fmt/core.h>)
endif()
add_dependencies(dshc_tests dshc)
if(TARGET dshc_prober)
  add_dependencies(dshc_tests dshc_prober dshc_racer dshc_as_on_macos)
endif()

if(TARGET dshc_saboteur)
  add_dependencies(dshc_tests dshc_saboteur)
endif()

# A suite is a folder. The runner fails a selection that holds no test.
set(suites unit property driver cli models compat)
if(kernel_sources)
  # The longest starts first, so that the others run beside it.
  list(PREPEND suites kernel)
  list(APPEND suites browser)
endif()
foreach(suite IN LISTS suites)
  add_test(NAME ${suite} COMMAND dshc_tests "--source-file=*/tests/${suite}/*")
endforeach()
