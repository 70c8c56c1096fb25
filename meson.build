project(
  'malltrace',
  'c',
  version: '0.1.0',
  license: 'MIT',
  meson_version: '>= 0.56',
  default_options: ['c_std=gnu11', 'warning_level=2', 'buildtype=debugoptimized'],
)

fs = import('fs')
cc = meson.get_compiler('c')
add_project_arguments(
  '-D_GNU_SOURCE',
  '-DMALLTRACE_VERSION="@0@"'.format(meson.project_version()),
  '-Wshadow',
  '-Wstrict-prototypes',
  language: 'c',
)
includes = include_directories('src', 'include')

subdir('src/wire')
subdir('src/shim')

# The two products are declared here so that they land at the top of the build directory.
shim = shared_library('malltrace', shim_sources, kwargs: shim_options, install: true)

if get_option('tool')
  subdir('src')
  subdir('tools')
  tool = executable('malltrace', tool_sources, dependencies: layers, install: true)
  subdir('packaging')
endif

if get_option('tests') or get_option('bench')
  add_languages('cpp', native: false)
  subdir('bench')
  subdir('bench/costs')
endif
if get_option('tests')
  subdir('tests')
endif
