# For Clang, with -DSANITIZER=address or thread. The first also checks undefined behaviour, and serves the fuzzers.
set(address_flags "-fsanitize=address,undefined -fno-sanitize-recover=all -D_GLIBCXX_ASSERTIONS")
set(thread_flags "-fsanitize=thread")
string(APPEND CMAKE_CXX_FLAGS " -O1 -gline-tables-only -fno-omit-frame-pointer ${${SANITIZER}_flags}")

# Instrumented code is slow to optimise, and few rows pass through these.
foreach(target standard-light fetch fares report pipeline ops cli)
  # Unoptimised, simdjson would give its classes more members than they have in the other libraries.
  target_compile_options(${target} PRIVATE -O0 -DSIMDJSON_DEVELOPMENT_CHECKS=0)
endforeach()
foreach(target fetch fares pipeline ops)
  set_target_properties(${target} PROPERTIES PRECOMPILE_HEADERS_REUSE_FROM standard-light)
  add_dependencies(${target} standard-light)
endforeach()
set_source_files_properties(src/lake/bucket/s3.cc src/lake/bucket/gcs.cc src/pipeline/records_history.cc
                            PROPERTIES COMPILE_OPTIONS -O0)
foreach(target standard standard-light)
  # A time stamp in the precompiled header would defeat ccache.
  target_compile_options(${target} PRIVATE "SHELL:-Xclang -fno-pch-timestamp")
endforeach()

# The environment's GCC does this unasked.
set_target_properties(gateline PROPERTIES INSTALL_RPATH ${CMAKE_BUILD_RPATH})

set(ignored ${CMAKE_CURRENT_LIST_DIR}/sanitizers.ignored)
foreach(target standard base formats table quality lake gtfs records realtime)
  target_compile_options(${target} PRIVATE -fsanitize-ignorelist=${ignored})
  if(SANITIZER STREQUAL address)
    target_compile_options(${target} PRIVATE -fsanitize=fuzzer-no-link -fsanitize-coverage-ignorelist=${ignored})
  endif()
endforeach()
