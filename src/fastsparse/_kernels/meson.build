# Each kernel is translated to C once, and that C is compiled once for each instruction set.
kernels = [
  'source',
  'dense',
  'sketch',
  'sparse',
  'compensated',
  'screening',
  'penalties',
  'groups',
  'quadratics',
  'factor',
  'newton',
  'levels',
  'blocks',
  'families',
  'certificate',
  'solver',
  'columns',
  'hessian',
  'proximal',
  'concave',
  'tableau',
  'swaps',
  'nodes',
  'tree',
]

cc = meson.get_compiler('c')
cython = [
  meson.get_compiler('cython').cmd_array(),
  '-3',
  '-Xboundscheck=False,wraparound=False,cdivision=True,initializedcheck=False',
  '-Xauto_pickle=False',
]
package = 'fastsparse/_kernels'

# Cython's memoryview runtime is most of a small module's C: all the kernels share one copy.
py.extension_module(
  '_cyutility',
  custom_target(output: '_cyutility.c', command: [cython, '--generate-shared=@OUTPUT@']),
  subdir: package,
  install: true,
)
py.extension_module('processor', 'processor.pyx', subdir: package, install: true)
py.install_sources('__init__.py', 'processor.pyi', subdir: package)

translated = {}
foreach name : kernels
  source = custom_target(
    input: name + '.pyx',
    output: name + '.c',
    depfile: name + '.c.dep',
    command: [cython, '-M', '--shared=fastsparse._kernels._cyutility', '@INPUT@', '-o', '@OUTPUT@'],
  )
  translated += {name: source}
  py.install_sources(name + '.pyi', subdir: package)
endforeach

# Reordering sums lets them vectorise. -ffast-math would also drop the checks for NaN.
kernel_flags = cc.get_supported_arguments(
  '-fassociative-math',
  '-fno-signed-zeros',
  '-fno-trapping-math',
  '-fno-math-errno',
  '-ffp-contract=fast',
  '-fno-strict-aliasing',
)
own_flags = {'compensated': cc.get_supported_arguments('-fno-associative-math', '-ffp-contract=off')}

subdir('baseline')
if host_machine.cpu_family() == 'x86_64' and host_machine.system() == 'linux' and cc.has_argument('-march=x86-64-v4')
  foreach build : get_option('vector_builds')
    subdir(build)
  endforeach
endif
