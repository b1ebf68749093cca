# Installs examples/python with pip, into the build folder, and runs its tests.

set(FUSE_TEST_PYTHON "" CACHE FILEPATH "A Python that has nanobind, scikit-build-core, NumPy, SciPy and pytest")
if(NOT FUSE_TEST_PYTHON)
  fuse_add_skipped_test(python.example "FUSE_TEST_PYTHON is not set" python)
  return()
endif()

set(python_package "${PROJECT_SOURCE_DIR}/examples/python")
set(python_work "${PROJECT_BINARY_DIR}/python")
set(python_settings
  "CMAKE_CXX_COMPILER=${CMAKE_CXX_COMPILER}" "FUSE_BOOST_INCLUDE_DIR=${FUSE_BOOST_INCLUDE_DIR}"
  "CMAKE_PROJECT_fuse_INCLUDE=${PROJECT_SOURCE_DIR}/tests/package/reuse_library.cmake"
  "FUSE_BUILT_LIBRARY=$<TARGET_FILE:fuse_compiled>")
if(FUSE_SHORT_BUILD)
  list(APPEND python_settings CMAKE_CXX_FLAGS_RELEASE=-O0 WITH_CUDA=OFF)
else()
  list(APPEND python_settings CMAKE_CXX_FLAGS_RELEASE=-O3 WITH_CUDA=${FUSE_CUDA})
  if(FUSE_CUDA)
    list(GET CMAKE_CUDA_ARCHITECTURES 0 architecture)
    list(APPEND python_settings "CMAKE_CUDA_COMPILER=${CMAKE_CUDA_COMPILER}" CMAKE_CUDA_ARCHITECTURES=${architecture})
  endif()
endif()
list(TRANSFORM python_settings PREPEND --config-settings=cmake.define.)

add_test(NAME python.install
         COMMAND "${FUSE_TEST_PYTHON}" -m pip install --disable-pip-version-check --no-build-isolation --no-deps
                 --upgrade --target "${python_work}/site" "--config-settings=build-dir=${python_work}/build"
                 ${python_settings} "${python_package}")
set_tests_properties(python.install PROPERTIES
  LABELS python FIXTURES_SETUP python_package ENVIRONMENT CMAKE_BUILD_PARALLEL_LEVEL=1)

add_test(NAME python.example COMMAND "${FUSE_TEST_PYTHON}" -m pytest -rs -p no:cacheprovider "${python_package}/tests")
set_tests_properties(python.example PROPERTIES
  LABELS python FIXTURES_REQUIRED python_package ENVIRONMENT "PYTHONPATH=${python_work}/site")
