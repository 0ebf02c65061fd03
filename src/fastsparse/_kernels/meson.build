# Each kernel is translated to C once, and that C is compiled once for each instruction set.
# No two may have the same name, since a build keeps them all in one folder.
kernels = {
  'design': [
    'columns', 'compensated', 'compressed_columns', 'copies', 'dense', 'dense_columns',
    'mixed_columns', 'quantised', 'reader', 'sparse',
  ],
  'losses': ['loss', 'binomial', 'gamma', 'gaussian', 'multinomial', 'poisson'],
  'penalties': ['penalty', 'bridge', 'concave', 'elastic_net', 'group_lasso', 'mcp_scad'],
  'solvers': [
    'active_set_newton', 'certificate', 'cholesky', 'chord', 'coordinate_descent', 'group_newton',
    'group_preconditioners', 'hessian', 'meter', 'proximal_newton', 'quadratics', 'row_blocks',
    'screening',
  ],
  'subsets': ['nodes', 'swaps', 'tableau', 'tree'],
}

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
foreach subject, names : kernels
  py.install_sources(subject / '__init__.py', subdir: package / subject)
  foreach name : names
    source = custom_target(
      input: subject / name + '.pyx',
      output: name + '.c',
      depfile: name + '.c.dep',
      command: [cython, '-M', '--shared=fastsparse._kernels._cyutility', '@INPUT@', '-o', '@OUTPUT@'],
    )
    translated += {name: source}
    py.install_sources(subject / name + '.pyi', subdir: package / subject)
  endforeach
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
