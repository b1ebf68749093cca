# Builds and runs an outside project by each route to fuse::fuse, and with other compilers.

find_program(FUSE_CLANG NAMES clang++-19 clang++-20 clang++-21)
find_program(FUSE_OLDEST_CLANG clang++-14)
find_program(FUSE_OLDEST_GCC g++-11)
mark_as_advanced(FUSE_CLANG FUSE_OLDEST_CLANG FUSE_OLDEST_GCC)

function(fuse_add_package_test name route compiler library)
  add_test(NAME package.${name}
           COMMAND "${CMAKE_COMMAND}" -DROUTE=${route} "-DCOMPILER=${compiler}" "-DSOURCE=${PROJECT_SOURCE_DIR}"
                   "-DBINARY=${PROJECT_BINARY_DIR}" "-DWORK=${PROJECT_BINARY_DIR}/package/${name}"
                   "-DBOOST=${FUSE_BOOST_INCLUDE_DIR}" "-DLIBRARY=${library}" "-DPARTS=${ARGN}"
                   -DSHORT=${FUSE_SHORT_BUILD}
                   -P "${PROJECT_SOURCE_DIR}/tests/package/build_outside.cmake")
  set_tests_properties(package.${name} PROPERTIES LABELS package SKIP_REGULAR_EXPRESSION "skipped:")
endfunction()

# Two routes build the compiled library, one with its optional parts. The others take the headers alone, which is quicker.
if(TARGET fuse::netcdf AND TARGET fuse::mpi)
  set(optional_parts netcdf,mpi)
endif()
fuse_add_package_test(install install "${CMAKE_CXX_COMPILER}" fuse::fuse ${optional_parts})
fuse_add_package_test(clang subdirectory "${FUSE_CLANG}" fuse::fuse)
fuse_add_package_test(archive_with_oldest_clang archive "${FUSE_OLDEST_CLANG}" fuse::header_only)
fuse_add_package_test(fetch_with_oldest_gcc fetch "${FUSE_OLDEST_GCC}" fuse::header_only)
if(FUSE_SHORT_BUILD)
  fuse_add_skipped_test(package.nvcc "a short build leaves it out" package)
else()
  fuse_add_package_test(nvcc nvcc "${CMAKE_CUDA_COMPILER}" "")
endif()
