# The worker links libc alone, so that nothing else allocates in it. It exports its clock_gettime to
# the allocator. A sanitizer would bring a malloc of its own.
worker = executable(
  'replay-worker',
  files('clock.c', 'main.c', 'meter.c', 'old_glibc.c', 'system.c', 'threads.c'),
  include_directories: includes,
  c_args: '-fno-builtin',
  link_args: [
    '-Wl,--wrap=__libc_start_main',
    '-Wl,--push-state,--no-as-needed,-l:libpthread.so.0,-l:libdl.so.2,--pop-state',
  ],
  export_dynamic: true,
  override_options: ['b_sanitize=none', 'b_lto=false'],
  install: true,
  install_dir: get_option('libdir') / 'malltrace',
)
