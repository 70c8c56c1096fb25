# The worker links libc alone, so that nothing else allocates in it. It exports its clock_gettime to
# the allocator. A sanitizer would bring a malloc of its own.
worker = executable(
  'replay-worker',
  files('clock.c', 'main.c', 'meter.c', 'system.c', 'threads.c'),
  include_directories: includes,
  c_args: '-fno-builtin',
  dependencies: [dependency('threads'), cc.find_library('dl', required: false)],
  export_dynamic: true,
  override_options: ['b_sanitize=none'],
  install: true,
  install_dir: get_option('libdir') / 'malltrace',
)
