flags = kernel_flags
foreach name, source : translated
  c_args = [flags, own_flags.get(name, [])]
  py.extension_module(name, source, c_args: c_args, subdir: package / 'baseline', install: true)
endforeach
