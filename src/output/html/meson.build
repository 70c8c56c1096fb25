# A page's script is its files, joined in this order.
base_script = ['dom.js', 'units.js', 'widgets.js', 'chart.js']
assets = {
  'page_markup': ['page.html'],
  'page_style': ['theme.css', 'page.css', 'widgets.css', 'charts.css'],
  'ranking_script': base_script + ['ranking.js'],
  'service_script': base_script + ['service.js'],
  'report_script': base_script + [
    'verdict.js',
    'ledger.js',
    'callers.js',
    'types.js',
    'call_tree.js',
    'flame.js',
    'sizes.js',
    'lifetimes.js',
    'arenas.js',
    'kernel.js',
    'report.js',
  ],
}

page_assets = []
foreach name, parts : assets
  paths = []
  foreach part : parts
    paths += 'assets' / part
  endforeach
  page_assets += custom_target(
    name,
    input: paths,
    output: name + '.h',
    command: [find_program('embed'), '@INPUT@'],
    capture: true,
  )
endforeach
