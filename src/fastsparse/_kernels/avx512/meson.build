flags = [kernel_flags, '-march=x86-64-v4', '-mprefer-vector-width=512']
foreach name, source : translated
  py.extension_module(name, source, c_args: flags, subdir: package / 'avx512', install: true)
endforeach
