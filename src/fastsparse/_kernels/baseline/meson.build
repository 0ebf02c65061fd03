flags = kernel_flags
foreach name, source : translated
  py.extension_module(name, source, c_args: flags, subdir: package / 'baseline', install: true)
endforeach
