# The shim is every .c file in its rooms, so run `meson setup --reconfigure` after adding one.
listing = run_command(
  'sh',
  '-c',
  'ls */*.c | grep -Ev "/(no_unwind|unwind|unwind_rule|libunwind).c"',
  check: true,
)
shim_sources = files(listing.stdout().split())

# It links libc alone. libunwind is needed for its header, and is looked for at run time.
has_unwinder = cc.has_header('libunwind.h', required: get_option('stacks'))
if has_unwinder
  shim_sources += files('sample/libunwind.c', 'sample/unwind.c', 'sample/unwind_rule.c')
else
  shim_sources += files('sample/no_unwind.c')
endif

shim_options = {
  'dependencies': [wire],
  'gnu_symbol_visibility': 'hidden',
  # The fast path relies on inlining, and syscall() on a tail call, in any build type.
  'override_options': ['optimization=2', 'b_lto=true', 'b_sanitize=none'],
  'c_args': [
    '-DUNWIND_IS_BUILT=@0@'.format(has_unwinder.to_int()),
    '-fexceptions',
    '-fno-builtin-malloc',
    '-fno-builtin-calloc',
    '-fno-builtin-free',
    '-fno-plt',
    '-fno-tree-vectorize', # it would pack the fast path's counters, at a loss
    '-U_FORTIFY_SOURCE',
  ],
  'link_args': ['-Wl,-z,initfirst', '-Wl,-z,nodelete', '-Wl,-z,now', '-static-libgcc'],
}
