datadir = get_option('datadir')
source = meson.current_source_dir() / '..'

install_headers(source / 'include/malltrace/malltrace.h', subdir: 'malltrace')

# There is nothing to link. Scripts ask for the shim: pkg-config --variable=shim malltrace
import('pkgconfig').generate(
  name: 'malltrace',
  description: 'Marks that label the phases of a program in its malltrace trace',
  variables: ['shim=${prefix}' / get_option('libdir') / 'libmalltrace.so'],
)

install_data(
  'completions/malltrace.bash',
  rename: 'malltrace',
  install_dir: datadir / 'bash-completion/completions',
)
install_data(
  'completions/malltrace.zsh',
  rename: '_malltrace',
  install_dir: datadir / 'zsh/site-functions',
)
install_data('prometheus/malltrace.rules.yml', install_dir: datadir / 'malltrace')

scdoc = find_program('scdoc', required: false)
pages = ['malltrace.1', 'libmalltrace.7']
foreach verb : [
  'attach', 'clean', 'compare', 'detach', 'diff', 'doctor', 'dump', 'export', 'list',
  'pack', 'replay', 'report', 'run', 'top', 'trim', 'tune', 'watch',
]
  pages += 'malltrace-@0@.1'.format(verb)
endforeach
foreach page : scdoc.found() ? pages : []
  custom_target(
    page,
    input: source / 'docs/man' / page + '.scd',
    output: page,
    command: ['sh', '-c', '"$0" < "$1"', scdoc, '@INPUT@'],
    capture: true,
    install: true,
    install_dir: get_option('mandir') / 'man' + page.split('.')[1],
  )
endforeach

meson.add_install_script('register-shim', get_option('prefix') / get_option('libdir'))
