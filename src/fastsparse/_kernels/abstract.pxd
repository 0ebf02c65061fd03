"""A method that releases the GIL cannot raise, so a missing one is refused up front."""


cdef inline int require(object kernel, dict is_defined) except -1:
    if missing := [name for name in is_defined if not is_defined[name]]:
        raise NotImplementedError(f"{type(kernel).__name__} must define {', '.join(missing)}")
    return 0
