flags = [kernel_flags, '-march=x86-64-v3']
foreach name, source : translated
  py.extension_module(name, source, c_args: flags, subdir: package / 'avx2', install: true)
endforeach
