# The tool's layers, lowest first: each is one folder and one static library, and may use those
# before it. tests/layering holds the includes to that. A layer is every .c file in its folder, so
# run `meson setup --reconfigure` after adding one.
subdir('replay/worker')
subdir('output/export')
subdir('output/html')

libdir = get_option('libdir')
layer_table = [
  {'name': 'words', 'needs': [dependency('glib-2.0', version: '>= 2.68'), cc.find_library('m')]},
  {'name': 'allocators'},
  {'name': 'programs'},
  {'name': 'trace', 'needs': [dependency('libzstd')]},
  {
    'name': 'symbols',
    'needs': [
      dependency('libdw'),
      dependency('libelf'),
      dependency('zlib'),
      cc.find_library('iberty', has_headers: 'libiberty/demangle.h'),
      cc.find_library('dl', required: false),
    ],
  },
  {'name': 'proc', 'defines': {'LOADER_MULTIARCH': host_machine.cpu_family() + '-linux-gnu'}},
  {'name': 'inject'},
  {
    'name': 'collect',
    'needs': [dependency('threads')],
    'defines': {'MALLTRACE_BINDIR_TO_LIBDIR': '..' / libdir},
  },
  {'name': 'doctor'},
  {'name': 'model'},
  {'name': 'analysis'},
  {'name': 'findings'},
  {'name': 'report'},
  {
    'name': 'replay',
    'defines': {
      'MALLTRACE_WORKER_AS_BUILT': 'src/replay/worker/replay-worker',
      'MALLTRACE_WORKER_AS_INSTALLED': 'malltrace/replay-worker',
    },
  },
  {
    'name': 'output',
    'needs': [dependency('json-c'), dependency('libprotobuf-c'), dependency('ncursesw')],
    'generated': [profile_sources, page_assets],
  },
]

left_out = host_machine.cpu_family() == 'x86_64' ? '/worker/' : '/(worker|x86_64)/'
layers = wire
foreach layer : layer_table
  name = layer['name']
  listing = run_command('sh', '-c', 'find "$0" -name "*.c" | grep -Ev "$1" | sort', name, left_out, check: true)
  flags = []
  foreach macro, text : layer.get('defines', {})
    flags += '-D@0@="@1@"'.format(macro, text)
  endforeach
  below = [layers, layer.get('needs', [])]
  library = static_library(
    name,
    listing.stdout().split(),
    layer.get('generated', []),
    c_args: flags,
    dependencies: below,
    implicit_include_directories: false,
  )
  layers = declare_dependency(link_with: library, dependencies: below)
endforeach
