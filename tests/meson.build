# Each unit/test_*.c is one cmocka program, linked to every layer. After adding one, run
# `meson setup --reconfigure build`. A test asks for more in comment lines of its own:
#
#   // sources: src/shim/a.c src/shim/b.c   compile these in; paths start at the project's root
#   // needs: libzstd                       pkg-config names
#   // sanitize: thread                     run it again under this sanitizer, without the layers
#
# The programs in programs/ are built on demand, by e2e/rig/programs.py.

checks = declare_dependency(compile_args: '-DSHIM_CHECKS_INVARIANTS')
basics = [checks, dependency('cmocka'), dependency('threads'), cc.find_library('m'), wire]
if not get_option('tool')
  layers = []
endif

listing = run_command('find', '.', '-path', './unit/test_*.c', check: true)
foreach file : listing.stdout().split()
  name = fs.stem(file)
  sources = files(file)
  needs = []
  sanitizers = []
  foreach line : fs.read(file).split('\n')
    if line.startswith('// sources:')
      foreach path : line.split(':')[1].split()
        sources += files('..' / path)
      endforeach
    elif line.startswith('// needs:')
      foreach package : line.split(':')[1].split()
        needs += dependency(package)
      endforeach
    elif line.startswith('// sanitize:')
      sanitizers += line.split(':')[1].split()
    endif
  endforeach

  test(name, executable(name, sources, dependencies: basics + needs + [layers]), timeout: 120)
  foreach sanitizer : sanitizers
    flags = ['-fsanitize=' + sanitizer, '-fno-sanitize-recover=all']
    variant = name + '_' + sanitizer.underscorify()
    test(
      variant,
      executable(variant, sources, dependencies: basics + needs, c_args: flags, link_args: flags),
      timeout: 120,
    )
  endforeach
endforeach

# The shim again, with its invariants checked. e2e/rig/programs.py builds it on demand.
checked_options = shim_options + {'dependencies': shim_options['dependencies'] + [checks]}
shared_library('malltrace', shim_sources, kwargs: checked_options, build_by_default: false)

subdir('fuzz')
