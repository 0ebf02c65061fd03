project(
  'fastsparse',
  'c',
  'cython',
  version: '0.1.0',
  license: 'BSD-3-Clause',
  meson_version: '>=1.13',
  default_options: ['buildtype=release', 'c_std=c11'],
)

py = import('python').find_installation(pure: false)

# Windows and macOS have no separate library of mathematics.
libm = meson.get_compiler('c').find_library('m', required: false)
add_project_dependencies(libm, language: 'c')

subdir('src/fastsparse')
