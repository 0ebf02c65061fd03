install_subdir(
  meson.current_source_dir(),
  install_dir: py.get_install_dir(),
  install_tag: 'python-runtime',
  exclude_files: ['meson.build'],
  exclude_directories: ['_kernels'],
)

subdir('_kernels')
