# Options for each compiler and system.
if(MSVC)
  # The sources are UTF-8, and the parser's templates need more sections than an object file has by default.
  add_compile_options(/W3 /utf-8 /bigobj /permissive- /Zc:__cplusplus $<$<BOOL:${DSHC_WERROR}>:/WX>)
  add_compile_definitions(_CRT_SECURE_NO_WARNINGS)
else()
  add_compile_options(-Wall -Wextra -Wconversion $<$<BOOL:${DSHC_WERROR}>:-Werror>)
endif()

if(WIN32)
  # Windows 10 or later, without the macros of <windows.h> that are named `min` and `max`.
  add_compile_definitions(_WIN32_WINNT=0x0a00 WIN32_LEAN_AND_MEAN NOMINMAX)
  # The limits on nesting are chosen for the 8 MiB stack of Linux and macOS. Windows gives 1 MiB unless asked.
  if(MSVC)
    add_link_options(/STACK:8388608)
  else()
    add_link_options(LINKER:--stack,8388608)
  endif()
endif()
