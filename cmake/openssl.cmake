# Makes lib_openssl. Unlike the other libraries, a fetched OpenSSL can be compiled only by its own Perl and make scripts.
# Those do not run on Windows as it comes, so a build there uses an OpenSSL that is installed.
if(DSHC_FETCH AND CMAKE_HOST_WIN32)
  set(OPENSSL_USE_STATIC_LIBS ON)
  find_package(OpenSSL 3 REQUIRED)
  add_library(lib_openssl INTERFACE)
  target_link_libraries(lib_openssl INTERFACE OpenSSL::SSL OpenSSL::Crypto)
else()
  dshc_dependency(openssl HEADER openssl/ssl.h DEBIAN libssl-dev PKG_CONFIG openssl INCLUDE include
    RELEASE https://github.com/openssl/openssl/releases/download/openssl-3.0.22/openssl-3.0.22.tar.gz
            67ebca7e50d17383028045486653492195b83db95f8558709701bb47b5c1ef81)
endif()
# digest.cpp uses the plain SHA-256 functions, which OpenSSL 3 keeps for older programs.
target_compile_definitions(lib_openssl INTERFACE OPENSSL_API_COMPAT=10101)

if(DSHC_FETCH AND NOT CMAKE_HOST_WIN32)
  if(APPLE)
    string(REPLACE aarch64 arm64 platform "darwin64-${CMAKE_SYSTEM_PROCESSOR}-cc")
    # Takes random bytes from getentropy(), since only Apple's own compiler has the headers of CommonCrypto.
    list(APPEND platform CPPFLAGS=-DOPENSSL_NO_APPLE_CRYPTO_RANDOM)
  elseif(WIN32)
    set(platform mingw64)
    target_link_libraries(lib_openssl INTERFACE ws2_32 crypt32 bcrypt)
  else()
    set(platform linux-generic64)
  endif()
  get_property(source GLOBAL PROPERTY DSHC_ROOT_OF_openssl)
  set(built "${PROJECT_BINARY_DIR}/openssl")
  set(archives "${built}/libssl.a" "${built}/libcrypto.a")
  # Its headers are generated now, so that dshc's own files can be compiled without waiting for the library.
  if(NOT EXISTS "${built}/configured")
    file(MAKE_DIRECTORY "${built}")
    execute_process(
      COMMAND sh -c "perl \"$@\" && make build_generated && touch configured" sh "${source}/Configure" ${platform}
              "CC=${CMAKE_C_COMPILER}" "AR=${CMAKE_AR}" "RANLIB=${CMAKE_RANLIB}" "CFLAGS=-O2 -w ${CMAKE_C_FLAGS}"
              no-asm no-shared no-module no-dso no-engine no-legacy no-tests no-ui-console no-async no-cms no-cmp no-ts
      WORKING_DIRECTORY "${built}" OUTPUT_QUIET)
  endif()
  if(NOT EXISTS "${built}/configured")
    message(FATAL_ERROR "OpenSSL could not be configured; it needs perl and make")
  endif()
  cmake_host_system_information(RESULT cores QUERY NUMBER_OF_LOGICAL_CORES)
  add_custom_target(openssl_archives COMMAND make -s -j ${cores} libssl.a libcrypto.a BYPRODUCTS ${archives}
                    WORKING_DIRECTORY "${built}")
  target_include_directories(lib_openssl SYSTEM BEFORE INTERFACE "${built}/include")
  target_link_libraries(lib_openssl INTERFACE ${archives})
endif()
