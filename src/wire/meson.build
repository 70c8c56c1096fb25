wire = declare_dependency(
  include_directories: includes,
  link_with: static_library(
    'wire',
    run_command('sh', '-c', 'ls *.c', check: true).stdout().split(),
    include_directories: includes,
    gnu_symbol_visibility: 'hidden',
    pic: true,
  ),
)
