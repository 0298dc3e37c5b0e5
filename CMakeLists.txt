cmake_minimum_required(VERSION 3.28)
project(gateline VERSION 0.3.0 LANGUAGES CXX)

set(CMAKE_CXX_STANDARD 23)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_CXX_SCAN_FOR_MODULES OFF)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
add_compile_options(-Wall -Wextra -Werror -Wno-missing-field-initializers -fno-math-errno -pthread)
add_link_options(-fuse-ld=mold -Wl,--as-needed)

find_package(PkgConfig REQUIRED)
foreach(package arrow parquet google_cloud_cpp_storage libcrypto libcurl icu-uc icu-i18n libhwy libisal libpsl libzip libzstd prometheus-cpp-core prometheus-cpp-pull re2 simdjson tbb zlib)
  pkg_check_modules(${package} REQUIRED IMPORTED_TARGET ${package})
endforeach()
find_library(ICONV iconv REQUIRED)
# Their pkg-config files would turn off exceptions, and ask for C++11.
find_library(AWS_CORE aws-cpp-sdk-core REQUIRED)
find_library(AWS_S3 aws-cpp-sdk-s3 REQUIRED)
find_library(GEOS geos_c REQUIRED)
find_path(ENVIRONMENT_INCLUDE nlohmann/json.hpp REQUIRED)
include_directories(SYSTEM ${ENVIRONMENT_INCLUDE})
include_directories(src cmake ${CMAKE_BINARY_DIR}/embedded)
# So that the program runs without the environment being activated.
cmake_path(REPLACE_FILENAME ENVIRONMENT_INCLUDE lib OUTPUT_VARIABLE CMAKE_BUILD_RPATH)

# Reading the standard library is a third of the time that a file takes to compile.
file(CONFIGURE OUTPUT standard.cc CONTENT "")
foreach(standard standard standard-light)
  add_library(${standard} OBJECT ${CMAKE_BINARY_DIR}/standard.cc)
  target_precompile_headers(${standard} PRIVATE <standard.h>)
endforeach()

# Each folder of src/ is a library that may use only the folders named before it.
function(module name)
  file(GLOB_RECURSE sources CONFIGURE_DEPENDS src/${name}/*.cc)
  add_library(${name} STATIC ${sources})
  target_link_libraries(${name} PUBLIC ${ARGN})
  target_precompile_headers(${name} REUSE_FROM standard)
endfunction()

# Turns each page, style sheet, script and template under src/ into a string literal: #include "report/page.html.inc".
file(GLOB_RECURSE assets CONFIGURE_DEPENDS RELATIVE ${CMAKE_SOURCE_DIR}/src src/*.html src/*.css src/*.js src/*.toml)
foreach(asset ${assets})
  set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS src/${asset})
  file(READ src/${asset} content)
  file(CONFIGURE OUTPUT embedded/${asset}.inc CONTENT "R\"embedded(@content@)embedded\"\n" @ONLY)
endforeach()
# The dbt project travels in the program, as a list of {path, text}.
file(GLOB_RECURSE dbt_files CONFIGURE_DEPENDS RELATIVE ${CMAKE_SOURCE_DIR}/warehouse warehouse/*.sql warehouse/*.yml)
list(FILTER dbt_files EXCLUDE REGEX "^target/")
foreach(dbt_file ${dbt_files})
  set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS warehouse/${dbt_file})
  file(READ warehouse/${dbt_file} content)
  string(APPEND dbt_project "{\"${dbt_file}\", R\"embedded(${content})embedded\"},\n")
endforeach()
file(CONFIGURE OUTPUT embedded/warehouse.inc CONTENT "@dbt_project@" @ONLY)
file(CONFIGURE OUTPUT embedded/version.inc CONTENT "\"@PROJECT_VERSION@\"\n" @ONLY)

module(base PkgConfig::libcrypto PkgConfig::icu-uc PkgConfig::libisal PkgConfig::tbb)
module(formats base PkgConfig::libhwy PkgConfig::libzip PkgConfig::libzstd PkgConfig::simdjson PkgConfig::zlib ${ICONV})
module(table formats PkgConfig::icu-i18n PkgConfig::libpsl)
module(quality table)
module(lake quality PkgConfig::parquet PkgConfig::arrow PkgConfig::google_cloud_cpp_storage ${AWS_S3} ${AWS_CORE})
module(fetch base PkgConfig::libcurl PkgConfig::simdjson)
module(gtfs quality ${GEOS})
module(records lake PkgConfig::re2)
module(realtime lake)
module(fares lake)
module(report gtfs)
module(pipeline fetch report records realtime fares PkgConfig::prometheus-cpp-pull PkgConfig::prometheus-cpp-core)
module(ops pipeline)

module(cli ops ${CMAKE_DL_LIBS})

# Of each inline function the linker keeps the first copy, so the most optimised libraries come first. The loader searches
# shared libraries in order too, so those with the most symbols to find come next.
set(link_order table formats base gtfs lake quality records realtime fares stdc++ PkgConfig::arrow ${GEOS} PkgConfig::parquet
               ${AWS_CORE} ${AWS_S3} c pipeline ops cli)
add_executable(gateline ${CMAKE_BINARY_DIR}/standard.cc)
add_executable(gateline-faulty EXCLUDE_FROM_ALL tests/faults/faulty_store.cc)
target_link_libraries(gateline PRIVATE ${link_order})
target_link_libraries(gateline-faulty PRIVATE ${link_order})

# No row passes through these, and optimising their JSON and templates would double the build's time.
foreach(target standard-light report cli)
  target_compile_options(${target} PRIVATE -O1)
endforeach()
set_target_properties(report cli PROPERTIES PRECOMPILE_HEADERS_REUSE_FROM standard-light)
add_dependencies(report standard-light)
set_source_files_properties(src/lake/bucket/s3.cc src/lake/bucket/gcs.cc src/records/contract.cc src/records/document.cc
                            src/pipeline/records_history.cc PROPERTIES COMPILE_OPTIONS -O1 SKIP_PRECOMPILE_HEADERS ON)

if(SANITIZER)
  include(cmake/sanitizers.cmake)
endif()
add_subdirectory(tests/fuzz EXCLUDE_FROM_ALL)

# The program writes its own man page and completions.
function(install_output path)
  cmake_path(GET path PARENT_PATH folder)
  install(CODE "
    file(MAKE_DIRECTORY \"\$ENV{DESTDIR}\${CMAKE_INSTALL_PREFIX}/${folder}\")
    execute_process(COMMAND \"$<TARGET_FILE:gateline>\" ${ARGN} COMMAND_ERROR_IS_FATAL ANY
                    OUTPUT_FILE \"\$ENV{DESTDIR}\${CMAKE_INSTALL_PREFIX}/${path}\")")
endfunction()
install(TARGETS gateline)
install_output(share/man/man1/gateline.1 manual)
install_output(share/bash-completion/completions/gateline completions bash)
install_output(share/zsh/site-functions/_gateline completions zsh)
install_output(share/fish/vendor_completions.d/gateline.fish completions fish)
install(DIRECTORY deploy/ DESTINATION share/gateline REGEX "/(conda|install.sh|__pycache__)$" EXCLUDE)
install(DIRECTORY examples DESTINATION share/gateline)
