# A checkout that has been used also holds __pycache__ and the like, which a wheel must not.
strays = run_command(
  py,
  '-c', '''
import pathlib, sys
root = pathlib.Path(sys.argv[1])
for file in root.rglob("*"):
    if file.is_file() and file.suffix not in (".py", ".typed"):
        print(file.relative_to(root).as_posix())
''',
  meson.current_source_dir(),
  check: true,
).stdout().splitlines()

install_subdir(
  meson.current_source_dir(),
  install_dir: py.get_install_dir(),
  install_tag: 'python-runtime',
  exclude_files: strays,
  exclude_directories: ['_kernels'],
)

subdir('_kernels')
