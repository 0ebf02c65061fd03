flags = [kernel_flags, '-march=x86-64-v4', '-mprefer-vector-width=512']
foreach name, source : translated
  c_args = [flags, own_flags.get(name, [])]
  py.extension_module(name, source, c_args: c_args, subdir: package / 'avx512', install: true)
endforeach
